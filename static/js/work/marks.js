// Marking the offending words of a rationale, by mouse or by keys. Offsets count code points, as the server does.
"use strict";

function drawMarks() {
  const old = document.getElementById("rationale");
  if (!old) return;
  const quote = old.cloneNode(); // without the listeners of an earlier drawing
  old.replaceWith(quote);
  const form = document.getElementById("answer");
  const stored = form.elements.spans.value.split(" ").filter(Boolean).map((span) => span.split("-").map(Number));
  const words = [];
  let offset = 0, cursor = 0;

  // The text comes from an attribute because HTML folds line endings, which would shift the offsets.
  for (const { segment, isWordLike } of new Intl.Segmenter([], { granularity: "word" }).segment(JSON.parse(quote.dataset.text))) {
    const start = offset;
    offset += [...segment].length;
    if (!isWordLike) {
      quote.append(segment);
      continue;
    }
    const word = Object.assign(document.createElement("span"), { textContent: segment, start, end: offset });
    word.classList.toggle("marked", stored.some(([from, to]) => from < offset && start < to));
    words.push(quote.appendChild(word));
  }
  const marked = (word) => word?.classList.contains("marked");

  function toggle(chosen) {
    if (!chosen.length || form.elements.contradicts.value !== "yes" || form.querySelector("[inert]")) return;
    const on = !chosen.every(marked);
    chosen.forEach((word) => word.classList.toggle("marked", on));
    form.elements.spans.value = words
      .map((word, i) => (marked(word) ? (marked(words[i - 1]) ? "" : `${word.start}-`) + (marked(words[i + 1]) ? "" : `${word.end} `) : ""))
      .join("");
    form.dispatchEvent(new Event("input", { bubbles: true }));
    return on;
  }

  function moveTo(index, said = "") {
    words[cursor]?.classList.remove("cursor");
    cursor = Math.max(0, Math.min(index, words.length - 1));
    words[cursor]?.classList.add("cursor");
    document.getElementById("announce").textContent = `${said} ${words[cursor]?.textContent}`;
  }

  quote.tabIndex = -1;
  quote.addEventListener("mousedown", ({ target, detail }) => {
    // A drag may end anywhere on the page.
    const finish = () => {
      const selection = getSelection();
      const chosen = words.filter((word) => (selection.isCollapsed ? word === target : selection.containsNode(word.firstChild, true)));
      // The first click of a double click has marked the word already.
      if (detail === 2 || toggle(chosen) !== undefined) selection.removeAllRanges();
      quote.blur();
    };
    document.addEventListener("mouseup", finish, { once: true });
  });
  document.getElementById("mark").onclick = () => {
    quote.focus();
    moveTo(cursor);
  };
  quote.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) moveTo(cursor + (quote.matches(":dir(rtl)") ? -step : step));
    else if (event.key === " ") moveTo(cursor + 1, toggle(words.slice(cursor, cursor + 1)) ? "Marked." : "Unmarked.");
    else if (event.key === "Escape") quote.blur();
    else return;
    event.preventDefault();
  });
}

for (const type of ["shown", "restored"]) document.getElementById("work").addEventListener(type, drawMarks);
