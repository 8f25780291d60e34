// The evidence pane's search box. It leaves the page's text as it is, and tells evidence.js which match to show.
"use strict";

(() => {
  const MOST = 1000;
  const LINES = "td, th, p, li, dt, dd, h2, h4, pre, summary, div, section";
  let search = null; // its box, the matches as [start, end] in the pane's whole text, and the current one's index

  // Of the same length, without the accents of Latin letters, and with plain quotation marks.
  const folded = (text) => text.replace(/[\u00c0-\u024f\u1e00-\u1eff]/g, (letter) => letter.normalize("NFD")[0]).replace(/[‘’]/g, "'").replace(/[“”]/g, '"');

  // The pane's text, and where each of its nodes starts in it. A match may run over emphasis, but not into the next cell.
  function read(box) {
    const walker = document.createTreeWalker(box.closest(".facts").querySelector(".evidence-blocks"), NodeFilter.SHOW_TEXT);
    const nodes = [];
    let text = "", line = null;
    while (walker.nextNode()) {
      const node = walker.currentNode, own = node.parentElement.closest(`${LINES}, svg`);
      if (own.matches("svg")) continue;
      if (own !== line) text += "\0";
      line = own;
      nodes.push({ node, start: text.length });
      text += node.data;
    }
    return { nodes, text };
  }

  // Highlights the matches, and returns the current one's range.
  function highlight() {
    const { nodes } = search?.matches.length ? read(search.box) : {};
    let at = 0;
    const point = (offset, isEnd) => {
      while (nodes[at + 1]?.start < offset + (isEnd ? 0 : 1)) at += 1;
      return [nodes[at].node, offset - nodes[at].start];
    };
    const found = (search?.matches ?? []).map(([start, end]) => {
      const range = new Range();
      range.setStart(...point(start, false));
      range.setEnd(...point(end, true));
      return range;
    });
    const current = found[search?.at];
    CSS.highlights?.set("match", new Highlight(...found.filter((range) => range !== current)));
    CSS.highlights?.set("current-match", new Highlight(...(current ? [current] : [])));
    return current ?? null;
  }

  function show(at) {
    const { box, matches } = search, tools = box.closest(".search");
    box.closest(".facts").classList.toggle("searching", matches.length > 0);
    search.at = (at + matches.length) % matches.length;
    const count = `${search.at + 1} of ${matches.length}${matches.length === MOST ? "+" : ""}`;
    tools.querySelector("output").textContent = matches.length ? count : box.value.trim() && "No match";
    tools.querySelectorAll("[data-step]").forEach((button) => (button.hidden = matches.length < 2));
    document.dispatchEvent(new CustomEvent("evidence:found", { detail: highlight() }));
  }

  function find(box) {
    const words = folded(box.value).trim().split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
    search = { box, matches: [] };
    for (const match of words[0] ? folded(read(box).text).matchAll(new RegExp(words.join("\\s*"), "giu")) : []) {
      if (search.matches.push([match.index, match.index + match[0].length]) === MOST) break;
    }
    show(0);
  }

  const isBox = (element) => element.matches(".facts .search input");

  // On the way down, so that nothing typed in the box reaches the screen's own keys or counts as a change of the answer.
  addEventListener("input", (event) => {
    if (!isBox(event.target)) return;
    event.stopImmediatePropagation();
    find(event.target);
  }, true);

  addEventListener("keydown", (event) => {
    const { key, target, shiftKey } = event;
    if (isBox(target)) {
      event.stopImmediatePropagation();
      if (event.isComposing || !["Enter", "Escape", "ArrowDown", "ArrowUp"].includes(key)) return;
      event.preventDefault();
      if (key !== "Enter") target.closest(".facts").focus({ preventScroll: true });
      else if (search?.box === target) show(search.at + (shiftKey ? -1 : 1));
    } else if (key.toUpperCase() === "F" && shiftKey && !(event.ctrlKey || event.metaKey || event.altKey) && !document.getElementById("work")) {
      // The annotator's screen has its own script for keys.
      const box = !target.closest("input, textarea, select") && document.querySelector(".facts.long .search input");
      if (!box) return;
      event.preventDefault();
      box.click();
    }
  }, true);

  document.addEventListener("click", ({ target, detail }) => {
    if (isBox(target) && !detail) {
      target.focus();
      target.select();
    }
    if (target.matches(".facts [data-step]")) show(search.at + Number(target.dataset.step));
  });

  // Painting replaces the nodes that the highlights were in.
  document.addEventListener("evidence:painted", () => search?.matches.length && highlight());
  document.addEventListener("shown", () => {
    if (search && !search.box.isConnected) search = null;
    highlight();
  }, true);
})();
