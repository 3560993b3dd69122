// Finds the text in a page's figures that is clipped, or that runs into other text.
// Each line of text is measured as the browser draws it: a tight box, turned with its letters.
(() => {
  const SLACK = 0.04; // Of the font's size: an overlap this thin is only rounding.
  const GAP = 0.2; // Of the font's size: two labels nearer than this, end to end, read as one word.
  const ruler = document.createElement("canvas").getContext("2d");

  const corners = ({ x, y, width, height }, matrix, across = 0, down = across) =>
    [[x - across, y - down], [x + width + across, y - down], [x + width + across, y + height + down], [x - across, y + height + down]]
      .map(([a, b]) => new DOMPoint(a, b).matrixTransform(matrix).toJSON());

  const line = (node, words, box, size, matrix) => ({
    node, words,
    ink: corners(box, matrix, -SLACK * size),
    room: corners(box, matrix, (GAP / 2) * size, -SLACK * size),
  });

  // A browser's box for text is as tall as the font; the letters take up less.
  function inked(box, words, element) {
    const { fontStyle, fontWeight, fontSize, fontFamily } = getComputedStyle(element);
    ruler.font = `${fontStyle} ${fontWeight} ${fontSize} ${fontFamily}`;
    const { fontBoundingBoxAscent: above, fontBoundingBoxDescent: below, actualBoundingBoxAscent: up, actualBoundingBoxDescent: down } = ruler.measureText(words);
    const baseline = box.y + (box.height + above - below) / 2;
    return [{ x: box.x, y: baseline - up, width: box.width, height: up + down }, parseFloat(fontSize)];
  }

  // getBBox would round a letter's overhang up to a whole pixel.
  function cells(node) {
    const all = Array.from({ length: node.getNumberOfChars() }, (_, index) => node.getExtentOfChar(index));
    const x = Math.min(...all.map((cell) => cell.x));
    return { x, y: all[0].y, width: Math.max(...all.map((cell) => cell.x + cell.width)) - x, height: all[0].height };
  }

  function linesOf(figure) {
    // Matplotlib draws letters as shapes, 100 units to the font's size.
    const lines = [...figure.querySelectorAll("[data-words]")].filter((node) => node.checkVisibility())
      .map((node) => line(node, node.dataset.words, node.getBBox(), 100, node.getScreenCTM()));
    const walker = document.createTreeWalker(figure, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { data: words, parentElement: node } = walker.currentNode;
      if (!words.trim() || !node.checkVisibility()) continue;
      if (node instanceof SVGTextContentElement) {
        lines.push(line(node, words, ...inked(cells(node), words, node), node.getScreenCTM()));
      } else {
        const range = document.createRange();
        range.selectNodeContents(walker.currentNode);
        for (const box of range.getClientRects()) {
          // The pieces of one HTML sentence touch, so they are given no room around them.
          const piece = line(node, words, ...inked(box, words, node), new DOMMatrix());
          lines.push({ ...piece, room: piece.ink });
        }
      }
    }
    return lines.filter(({ words }) => words.trim());
  }

  // Two boxes are apart if their shadows on one of their edges are.
  function overlap(first, second) {
    return [first, second].every((box) => [1, 3].every((corner) => {
      const shadow = (points) => points.map(({ x, y }) => x * (box[corner].x - box[0].x) + y * (box[corner].y - box[0].y));
      const [a, b] = [shadow(first), shadow(second)];
      return Math.max(...a) > Math.min(...b) && Math.max(...b) > Math.min(...a);
    }));
  }

  function cutBy(element, points) {
    const { clipPath, overflowX } = getComputedStyle(element);
    const id = clipPath.match(/#([^"]+)/)?.[1];
    if (id) {
      const shape = document.getElementById(id).firstElementChild;
      const back = DOMMatrix.fromMatrix(element.getScreenCTM()).inverse();
      if (!points.every((point) => shape.isPointInFill(back.transformPoint(point)))) return true;
    }
    if (element instanceof SVGElement && element.tagName !== "svg") return false;
    if (!["hidden", "clip"].includes(overflowX) && !element.matches("[data-figure]")) return false;
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return points.some(({ x, y }) => x < left || x > right || y < top || y > bottom);
  }

  function clipped({ node, ink }, figure) {
    for (let element = node; figure.contains(element); element = element.parentElement) {
      if (cutBy(element, ink)) return true;
      // What sticks out of a box that scrolls can be brought into view.
      if (["auto", "scroll"].includes(getComputedStyle(element).overflowX)) return false;
    }
    return false;
  }

  function faultsIn(figure) {
    const lines = linesOf(figure);
    if (!lines.length) return ["no text was found"];
    return lines.flatMap((one, index) => [
      ...(clipped(one, figure) ? [`“${one.words}” is clipped`] : []),
      ...lines.slice(index + 1).filter((other) => overlap(one.room, other.room)).map((other) => `“${one.words}” overlaps “${other.words}”`),
    ]);
  }

  // Moves one control at a time through its values, and back to where it was.
  function* settings(figure) {
    const MOST = 24;
    const spread = (count) => new Set(Array.from({ length: Math.min(count, MOST) }, (_, k) => (count <= MOST ? k : Math.round((k * (count - 1)) / (MOST - 1)))));
    const set = (control, property, value, event) => {
      control[property] = value;
      control.dispatchEvent(new Event(event));
    };
    for (const control of figure.querySelectorAll("select, [type=range], [type=checkbox], [role=radiogroup]")) {
      if (!control.checkVisibility()) continue;
      const { min, max, step, children } = control;
      const [count, start, choose] = {
        "select-one": () => [control.length, control.selectedIndex, (k) => set(control, "selectedIndex", k, "change")],
        range: () => [Math.round((max - min) / step) + 1, (control.value - min) / step, (k) => set(control, "value", +min + k * step, "input")],
        checkbox: () => [2, +control.checked, (k) => set(control, "checked", k === 1, "change")],
        radiogroup: () => [children.length, [...children].findIndex((chip) => chip.ariaChecked === "true"), (k) => children[k]?.click()],
      }[control.type ?? control.role]();
      for (const k of spread(count)) {
        choose(k);
        yield `${control.ariaLabel ?? control.parentElement.textContent} at step ${k}`;
      }
      choose(start);
    }
  }

  return async (selector) => {
    await document.fonts.ready;
    // An interactive figure redraws in the frame after its width has changed.
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    const faults = new Map();
    for (const figure of document.querySelectorAll(selector)) {
      const name = figure.dataset.figure ?? figure.querySelector("svg").ariaLabel.slice(0, 60);
      const look = (when) => faultsIn(figure).forEach((fault) => faults.has(name + fault) || faults.set(name + fault, { figure: name, when, fault }));
      look("as it opens");
      for (const when of settings(figure)) look(when);
    }
    return [...faults.values()];
  };
})();
