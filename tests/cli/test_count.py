import csv
import gzip
import io
import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from course_lib import hub
from course_lib.cli import main

CONFIG = json.dumps({"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"]}, indent=2)


def run(*arguments):
    return CliRunner().invoke(main, ["count", *map(str, arguments)], catch_exceptions=False)


def data(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def refusal(*arguments):
    result = run(*arguments)
    assert result.exit_code != 0 and result.stdout == ""
    [line] = result.stderr.splitlines()
    return line


def test_the_tree_names_the_class_the_formulas_and_the_tied_matrix():
    lines = [" ".join(line.split()) for line in run("gpt2").stdout.splitlines()]
    assert lines[0] == "gpt2 (GPT2LMHeadModel): 124,439,808 parameters"
    assert "attention 4·d² + 4·d 2,362,368 28,348,416 22.8%" in lines
    assert "output tied to embedding 0 0 0.0%" in lines
    assert "d n_embd 768" in lines
    assert "weights 497.8 MB" in lines


def test_a_mixture_shows_active_beside_total():
    assert "46,702,792,704 parameters, 12,879,925,248 active" in run("mixtral-8x7b").stdout


def test_several_sources_stand_side_by_side():
    lines = [line.split() for line in run("base", "big").stdout.splitlines()]
    assert ["total", "63,082,496", "100.0%", "214,245,376", "100.0%"] in lines
    assert [model["total"] for model in data("base", "big")] == [63_082_496, 214_245_376]


def test_parts_in_json_add_up_at_every_level():
    def check(node):
        assert not node["parts"] or sum(part["total"] for part in node["parts"]) == node["total"]
        return 1 + sum(map(check, node["parts"]))

    assert check(data("deepseek-v3")) > 30
    assert check(data("deepseek-v3", "--depth", 1)) == 4


def test_options_reach_the_count_and_the_costs():
    medium = data("gpt2", "--d-model", 1024, "--layers", 24, "--set", "n_head=16")
    assert medium["total"] == data("gpt2-medium")["total"]
    assert data("gpt2", "--set", "tie_word_embeddings=False")["total"] == 163_037_184
    assert data("bert-base", "--architecture", "BertForMaskedLM")["total"] == 109_514_298
    assert data("vit-base", "--set", "image_size=[32, 64]")["costs"]["length"] == 9
    costs = data("gpt2", "--batch", 3, "--length", 10, "--precision", "float16")["costs"]
    assert costs["cache_bytes"] == 2 * 3 * 10 * 12 * 768 * 2


def test_a_sliding_window_is_mentioned_once_it_matters():
    assert data("mistral-7b")["notes"] == data("qwen3-8b", "--length", 5000)["notes"] == []
    assert "window of 4,096" in data("mistral-7b", "--length", 5000)["notes"][0]


def test_the_route_and_the_caches_precision_are_shown():
    assert run("gpt2").stdout.splitlines()[1].startswith("Counted in closed form")
    assert data("gpt2")["route"] == "closed-form"
    quantised = ["llama-3-8b", "--precision", "int4", "--length", 8192]
    assert "KV cache 1.074 GB in bfloat16" in " ".join(run(*quantised).stdout.split())
    assert data(*quantised, "--cache-precision", "int4")["costs"]["cache_bytes"] == 268_435_456


def test_a_length_beyond_the_table_of_positions_is_mentioned():
    assert data("gpt2", "--length", 1024)["notes"] == []
    assert "1,024 positions" in data("gpt2", "--length", 1025)["notes"][0]


def test_csv_adds_up_and_keeps_a_file_name_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=1+1.json").write_text(CONFIG)
    rows = list(csv.DictReader(io.StringIO(run("=1+1.json", "--csv").stdout)))
    assert {row["source"] for row in rows} == {"'=1+1.json"}
    assert sum(int(row["total"]) for row in rows if row["depth"] == "1") == int(rows[0]["total"])
    assert rows[0]["formula"] == "12*N*d^2 + V*d + P*d + 13*N*d + 2*d"


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_any_encoding_and_line_ending_in_a_file_or_a_folder(tmp_path, mark, encoding):
    (tmp_path / "config.json").write_bytes((mark + CONFIG).replace("\n", "\r\n").encode(encoding))
    assert data(tmp_path)["total"] == data(tmp_path / "config.json")["total"] == 124_439_808


def test_a_gzipped_config(tmp_path):
    (tmp_path / "config.json.gz").write_bytes(gzip.compress(CONFIG.encode()))
    assert data(tmp_path / "config.json.gz")["total"] == 124_439_808


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_fault_is_placed_as_an_editor_shows_it(tmp_path, ending, encoding):
    (tmp_path / "bad.json").write_bytes(ending.join(["{", '"a": 1,', '"é" 2}']).encode(encoding))
    assert "line 3, column 5" in refusal(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"name": "café"}'.encode("cp1252"), "not Unicode text (byte 0xe9 on line 2)"),
        (CONFIG.encode("utf-16")[:-1], "not Unicode text"),
        ("\n".encode("utf-16"), "it is empty"),
        (bytes(64), "is binary"),
    ],
)
def test_bytes_that_are_no_text_get_their_own_cause(tmp_path, content, cause):
    (tmp_path / "bad.json").write_bytes(content)
    assert cause in refusal(tmp_path / "bad.json")


BAD_FILES = {
    "line 3, column": CONFIG.replace("architectures", 'archi"tectures'),
    "it is empty": "",
    "not a JSON object": "[1, 2]",
    "nested too deeply": "[" * 40_000,
    "too many entries": '{"a":' * 200_000,
    "over the limit": " " * 5_000_000,
    "a GGUF file": "GGUF\3\0\0\0" + " " * 5_000_000,
    "digits": '{"n_embd": ' + "9" * 5000 + "}",
    "n_layer=-1": '{"model_type": "gpt2", "n_layer": -1}',
    "n_layer=NaN": '{"model_type": "gpt2", "n_layer": NaN}',
    r'model_type="a\nb"': r'{"model_type": "a\nb"}',
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_gets_one_line(tmp_path, cause):
    (tmp_path / "bad.json").write_text(BAD_FILES[cause])
    line = refusal("gpt2", tmp_path / "bad.json", "--route", "closed-form")
    assert cause in line and "bad.json" in line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent/config.json"], "cannot read absent/config.json"),
        (["https://hub.example/owner/model/tree/main"], "give the model's name, owner/model"),
        (["gpt2", "--set", "n_embd"], "KEY=VALUE"),
        (["gpt2", "--set", "colour=blue"], '"colour" is not a setting'),
        (["gpt2", "--layers", "1.5"], "n_layer=1.5"),
        (["gpt2", "--batch", "-2"], "batch=-2"),
        (["gpt2", "--json", "--csv"], "choose one"),
    ],
)
def test_a_bad_option_gets_one_line(arguments, cause):
    assert cause in refusal(*arguments)


def test_a_folder_without_a_config_gets_one_line(tmp_path):
    assert "has no config.json" in refusal(tmp_path)


def test_only_the_config_is_fetched(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text(CONFIG)
    asked = []
    monkeypatch.setattr(hub, "fetch", lambda *what: asked.append(what) or tmp_path / what[1])
    assert data("owner/model")["total"] == 124_439_808
    assert asked == [("owner/model", "config.json")]


def test_a_failed_fetch_gets_one_line_and_suggests_a_preset(monkeypatch):
    def fetch(name, _):
        raise hub.HubError(f"{name} is gated")

    monkeypatch.setattr(hub, "fetch", fetch)
    assert refusal("owner/model") == "Error: owner/model is gated"
    assert refusal("lama-3-8b").endswith("did you mean the preset llama-3-8b?")


@pytest.mark.pretrained
def test_a_hub_name():
    assert data(hub.BERT)["total"] == 109_514_298


def test_the_process_stays_lean_and_writes_to_any_terminal(tmp_path):
    (tmp_path / "config.json").write_text(CONFIG)
    script = """if True:
        import sys
        from course_lib.cli import main
        for source in sys.argv[1:]:
            main(["count", source], standalone_mode=False)
        heavy = {"bs4", "numpy", "torch", "matplotlib", "huggingface_hub"}
        print(sorted(heavy & set(sys.modules)))"""
    command = [sys.executable, "-c", script, "base", tmp_path, tmp_path / "config.json"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    output = subprocess.check_output(command, env=environment, text=True)
    assert "4*d^2 + 4*d" in output and output.endswith("[]\n")
