"""The three ways to a count: a closed form, the weights' headers, and transformers."""
