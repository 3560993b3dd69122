// The serious faults that axe-core finds in the open article, as a list of lines. It thins the page out.
async (options) => {
  const article = document.querySelector("article.bd-article");
  const all = (selector) => [...article.querySelectorAll(selector)];

  // Drawings are judged by their alt text; their thousands of shapes would only slow axe down.
  all("svg[role=img]").forEach((drawing) => drawing.replaceChildren());
  // So would the colours of code, of which one sample on each background is enough.
  const sampled = new Set();
  for (const token of all("pre span")) {
    const kind = `${token.className} in ${token.closest("pre").parentElement.className}`;
    if (sampled.has(kind) || !token.textContent.trim()) token.remove();
    else sampled.add(kind);
  }
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  // A colour that is still fading into the next has no contrast to speak of.
  document.getAnimations().forEach((animation) => animation instanceof CSSTransition && animation.finish());

  // Contrast is most of axe's work. Once some text has passed, so has all that is painted alike.
  const PAINT = ["color", "background", "opacity", "filter", "mixBlendMode", "textShadow", "fontSize", "fontWeight"];
  const looks = new Map([[article, "article"]]);
  function look(node) {
    if (!looks.has(node)) {
      const style = getComputedStyle(node);
      // What lies under a label in a drawing, or under text taken out of the flow, need not be its parent.
      const alone = node.matches("svg *") || ["absolute", "fixed"].includes(style.position);
      const own = [node.tagName, node.getAttribute("class"), ...PAINT.map((name) => style[name])];
      looks.set(node, alone ? `${looks.size}` : `${look(node.parentElement)} > ${own}`);
    }
    return looks.get(node);
  }
  const contrast = axe._audit.checks["color-contrast"], evaluate = contrast.evaluate, passed = new Set();
  contrast.evaluate = function (node, ...rest) {
    const result = passed.has(look(node)) || evaluate.call(this, node, ...rest);
    if (result === true) passed.add(look(node));
    return result;
  };
  const { violations } = await axe.run(article, { resultTypes: ["violations"], preload: false, ...options });
  contrast.evaluate = evaluate;

  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `axe ${id}: ${nodes.length} times, as in ${nodes[0].html.slice(0, 150)} ${nodes[0].failureSummary}`);
};
