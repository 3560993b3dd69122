// What is wrong with the open page's layout, formulas and figures, as a list of lines.
async () => {
  const article = document.querySelector("article.bd-article");
  const all = (selector) => [...article.querySelectorAll(selector)];
  const faults = [];
  all("details").forEach((fold) => (fold.open = true));
  await document.fonts.ready;
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));

  for (let box = article; box; box = box.parentElement) {
    if (box.scrollWidth > box.clientWidth + 1) faults.push(`sideways scroll: ${box.tagName}.${box.className}`);
  }
  for (const formula of all(".math")) {
    // MathJax shows a command that it does not know in red, without calling it an error.
    const failed = formula.querySelector("mjx-merror, mjx-mtext[style*='color: red']");
    if (failed || !formula.querySelector("mjx-container")) faults.push(`formula: ${formula.textContent}`);
  }
  const prose = article.cloneNode(true);
  prose.querySelectorAll("pre, code, script, style, .math, .cell_output").forEach((node) => node.remove());
  for (const tex of prose.textContent.match(/\$\$|\$[^$\s][^$\n]*\$|\\[a-z]{2,}/g) ?? []) faults.push(`raw TeX: ${tex}`);

  for (const figure of all("[data-figure]")) {
    const name = figure.dataset.figure;
    if (!figure.matches(".cf-ready")) faults.push(`figure: ${name} did not start`);
    if (figure.scrollWidth > figure.clientWidth) faults.push(`figure: ${name} sticks out of its frame`);
  }
  return faults;
};
