// Stretches of a stored text, on the page where `annolect.markup` has drawn it. Offsets count code points, as the server
// does. Each piece of the text is a span with its offset in `data-at`. One with `data-end` is a formula, and counts whole.
"use strict";

const ranges = (() => {
  const piecesOf = (container) => [...container.querySelectorAll("[data-at]")];
  const length = (text) => [...text].length;

  function textNodes(piece) {
    const walker = document.createTreeWalker(piece, NodeFilter.SHOW_TEXT), nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    return nodes;
  }

  function unpaint(container, group) {
    const parents = new Set();
    for (const mark of container.querySelectorAll(`mark[data-group="${CSS.escape(group)}"]`)) {
      parents.add(mark.parentNode);
      mark.replaceWith(...mark.childNodes);
    }
    parents.forEach((parent) => parent.normalize());
  }

  // Wraps each stretch of {start, end, className} in marks, in place of the group's earlier ones. Where stretches overlap,
  // their marks nest. Gives each stretch's marks, which stay in place while other groups are painted.
  function paint(container, stretches, group) {
    unpaint(container, group);
    const wanted = stretches.map((stretch) => ({ ...stretch, marks: [] }));
    const within = (some, from, to) => some.filter(({ start, end }) => start < to && from < end && start < end);
    const wrapped = (content, { className, marks }) => {
      const mark = Object.assign(document.createElement("mark"), { className: className ?? "" });
      mark.dataset.group = group;
      mark.append(content);
      marks.push(mark);
      return mark;
    };
    for (const piece of wanted.length ? piecesOf(container) : []) {
      let at = Number(piece.dataset.at);
      if (piece.dataset.end) {
        piece.append(within(wanted, at, Number(piece.dataset.end)).reduce(wrapped, piece.firstChild));
        continue;
      }
      for (const node of textNodes(piece)) {
        const letters = [...node.data], from = at, to = (at += letters.length), touching = within(wanted, from, to);
        if (!touching.length) continue;
        const inner = touching.flatMap(({ start, end }) => [start, end]).filter((cut) => from < cut && cut < to);
        const cuts = [...new Set([from, to, ...inner])].sort((a, b) => a - b);
        node.replaceWith(...cuts.slice(1).map((end, i) => {
          return within(touching, cuts[i], end).reduce(wrapped, letters.slice(cuts[i] - from, end - from).join(""));
        }));
      }
    }
    return wanted.map(({ marks }) => marks);
  }

  // The piece's text up to a point of the page, which may lie outside the piece.
  function textBefore(piece, node, offset) {
    const range = new Range();
    range.selectNodeContents(piece);
    const side = range.comparePoint(node, offset);
    if (side === 0) range.setEnd(node, offset);
    return side < 0 ? "" : range.toString();
  }

  // What is selected within the container, as {start, end} without the spaces around it; or null.
  function selected(container) {
    const selection = getSelection();
    if (selection.isCollapsed) return null;
    const range = selection.getRangeAt(0);
    const covered = piecesOf(container).filter((piece) => range.intersectsNode(piece)).flatMap((piece) => {
      const before = textBefore(piece, range.startContainer, range.startOffset);
      const text = textBefore(piece, range.endContainer, range.endOffset).slice(before.length);
      if (!text.trim()) return [];
      const at = Number(piece.dataset.at);
      if (piece.dataset.end) return { start: at, end: Number(piece.dataset.end) };
      const start = at + length(before) + text.length - text.trimStart().length;
      return { start, end: start + length(text.trim()) };
    });
    return covered.length ? { start: covered[0].start, end: covered.at(-1).end } : null;
  }

  // The offset of a point given as a node and a place in it, as a caret's is; null where that is in no piece.
  function offsetOf(node, offset) {
    const piece = (node.closest ? node : node.parentElement).closest("[data-at]");
    return piece && Number(piece.dataset.at) + (piece.dataset.end ? 0 : length(textBefore(piece, node, offset)));
  }

  // The offset of the text under the mouse or finger, or null.
  function under({ clientX, clientY }) {
    const caret = document.caretPositionFromPoint?.(clientX, clientY) ?? document.caretRangeFromPoint?.(clientX, clientY);
    return caret ? offsetOf(caret.offsetNode ?? caret.startContainer, caret.offset ?? caret.startOffset) : null;
  }

  return { paint, selected, offsetOf, under };
})();
