// Marking words of the rationale, by mouse or by keys. Offsets count code points of the stored text, as the server does.
"use strict";

(() => {
  const work = document.getElementById("work");
  const announce = (text) => (document.getElementById("announce").textContent = text);
  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  // The rationale on screen: its element, its letters, its words, and where the keyboard's cursor and selection stand.
  let root = null, letters = [], words = [], cursor = 0, anchor = 0, latest = null;

  const asks = () => [...work.querySelectorAll(".ask-spans")];
  const activeAsk = () => questions.inReach().find((ask) => ask.matches(".ask-spans"));
  const fieldOf = (ask) => ask.querySelector("[data-draft]");
  const kindsOf = (ask) => [...ask.querySelectorAll(".kind input")];
  const chosenKind = (ask) => kindsOf(ask).find((radio) => radio.checked)?.value;
  const textOf = ({ start, end }) => letters.slice(start, end).join("");
  const overlaps = (a, b) => a.start < b.end && b.start < a.end;
  const marksOf = (ask) => JSON.parse(fieldOf(ask).value || "[]").map((mark) => (Array.isArray(mark) ? { start: mark[0], end: mark[1] } : mark));

  // Words, numbers and signs such as = can be marked, if they are on the page. A formula is one word.
  function findWords(text) {
    const pieces = [...root.querySelectorAll("[data-at]")].map(({ dataset: { at, end }, textContent }) => (
      { start: +at, end: end ? +end : +at + [...textContent].length, whole: Boolean(end) }));
    const found = pieces.filter((piece) => piece.whole);
    let end = 0, piece = 0;
    for (const { segment, isWordLike } of new Intl.Segmenter([], { granularity: "word" }).segment(text)) {
      const word = { start: end, end: (end += [...segment].length) };
      while (pieces[piece]?.end <= word.start) piece++;
      const isShown = pieces[piece] && !pieces[piece].whole && overlaps(pieces[piece], word);
      if (isShown && (isWordLike || /[\p{S}%]/u.test(segment))) found.push(word);
    }
    return found.sort((a, b) => a.start - b.start);
  }

  const gapBefore = (index) => textOf({ start: words[index - 1]?.end ?? 0, end: words[index].start });
  const startsSentence = (index) => index === 0 || /[.!?]["'”)*]*\s|[。！？\n]/.test(gapBefore(index));
  const stretchOf = (some) => some.length ? { start: some[0].start, end: some.at(-1).end } : null;

  function store(ask, marks) {
    marks.sort((a, b) => a.start - b.start || a.end - b.end);
    fieldOf(ask).value = marks.length ? JSON.stringify(marks) : "";
    if (marks.length) ask.querySelector(".none input")?.checked && ask.querySelector(".none input").click();
    fieldOf(ask).dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Marks the stretch, or unmarks it if a mark of that kind holds it already. One word joins the mark next to it.
  function toggle(ask, stretch) {
    const kind = chosenKind(ask), marks = marksOf(ask), same = marks.filter((mark) => mark.kind === kind);
    const holder = same.find((mark) => mark.start <= stretch.start && stretch.end <= mark.end);
    if (holder) {
      const inside = words.filter((word) => overlaps(word, holder));
      const rest = [inside.filter((word) => word.end <= stretch.start), inside.filter((word) => word.start >= stretch.end)];
      store(ask, [...marks.filter((mark) => mark !== holder), ...rest.map(stretchOf).filter(Boolean).map((part) => ({ ...holder, ...part }))]);
      return "Unmarked.";
    }
    const isOneWord = words.some((word) => word.start === stretch.start && word.end === stretch.end);
    const between = (mark) => textOf({ start: Math.min(mark.end, stretch.end), end: Math.max(mark.start, stretch.start) });
    const joined = same.filter((mark) => overlaps(mark, stretch) || (isOneWord && /^[ *_`-]*$/.test(between(mark))));
    const cites = [...new Set(joined.flatMap((mark) => mark.cites ?? []))];
    const ends = [stretch, ...joined];
    latest = { start: Math.min(...ends.map((one) => one.start)), end: Math.max(...ends.map((one) => one.end)), kind };
    store(ask, [...marks.filter((mark) => !joined.includes(mark)), cites.length ? { ...latest, cites } : latest]);
    return `Marked${kind ? ` as ${kind}` : ""}.`;
  }

  function change(ask, index, edit) {
    store(ask, marksOf(ask).flatMap((mark, place) => (place === index ? edit(mark) : mark)));
  }

  async function point(ask, index) {
    const resumes = document.activeElement === root, citation = await evidence.pick();
    if (citation && ask.isConnected) change(ask, index, (mark) => ({ ...mark, cites: [...new Set([...(mark.cites ?? []), citation])] }));
    if (resumes) root.focus({ preventScroll: true });
  }

  function listed(ask, mark, index) {
    const kinds = kindsOf(ask).map((radio) => radio.value), quote = `“${textOf(mark)}”`;
    const button = (textContent, ariaLabel, onclick) => element("button", { type: "button", className: "small", textContent, ariaLabel, onclick });
    const row = element("li", { className: `kind-${Math.max(kinds.indexOf(mark.kind), 0) % 8}` }, element("bdi", {}, quote));
    if (kinds.length) {
      const options = kinds.map((kind) => new Option(kind, kind, false, kind === mark.kind));
      const onchange = ({ target }) => change(ask, index, (old) => ({ ...old, kind: target.value }));
      row.append(element("select", { ariaLabel: `The kind of ${quote}`, onchange, oninput: (event) => event.stopPropagation() }, ...options));
    }
    if ("points" in ask.querySelector(".marks").dataset) row.append(button("Point", `Point ${quote} at the evidence`, () => point(ask, index)));
    if (mark.cites?.length) {
      row.dataset.cites = JSON.stringify(mark.cites);
      row.append(button(`${mark.cites.length} cited ✕`, `Take back what ${quote} points at`, () => change(ask, index, ({ cites, ...rest }) => rest)));
    }
    row.append(button("✕", `Remove the mark on ${quote}`, () => change(ask, index, () => [])));
    return row;
  }

  function draw() {
    if (!root) return;
    const painted = asks().filter((ask) => !ask.hidden).flatMap((ask) => {
      const kinds = kindsOf(ask).map((radio) => radio.value), marks = marksOf(ask);
      ask.querySelector(".marks").replaceChildren(...marks.map((mark, index) => listed(ask, mark, index)));
      return marks.map((mark) => ({ ...mark, className: `marked kind-${Math.max(kinds.indexOf(mark.kind), 0) % 8}` }));
    });
    ranges.paint(root, painted, "marks");
    root.classList.toggle("markable", Boolean(activeAsk()));
  }

  const selection = () => stretchOf(words.slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1));

  function moveTo(index, { extending = false, said = "" } = {}) {
    if (!words.length) return;
    cursor = Math.max(0, Math.min(index, words.length - 1));
    if (!extending) anchor = cursor;
    const [marks] = ranges.paint(root, [{ ...selection(), className: "cursor" }], "cursor");
    root.closest("form").classList.add("marking-by-key");
    marks.at(cursor < anchor ? 0 : -1)?.scrollIntoView({ block: "nearest" });
    announce(`${said} ${textOf(selection())}`);
    root.dispatchEvent(new CustomEvent("stretch", { bubbles: true, detail: selection() }));
  }

  // The first word of the next or previous sentence. A selection that grows forward stops at a sentence's last word.
  function sentenceFrom(index, by, extending) {
    const ahead = extending && by > 0 ? 1 : 0;
    do index += by;
    while (index > 0 && index < words.length - 1 && !startsSentence(index + ahead));
    return index;
  }

  function keyInRationale(event) {
    const ask = activeAsk(), { key, shiftKey: extending } = event;
    if (event.target !== root || !ask || event.ctrlKey || event.metaKey || event.altKey || !words.length) return;
    const sideways = { ArrowRight: 1, ArrowLeft: -1 }[key], downwards = { ArrowDown: 1, ArrowUp: -1 }[key];
    const kind = kindsOf(ask).find((radio) => radio.dataset.key.trim() === key);
    if (sideways) moveTo(cursor + (root.matches(":dir(rtl)") ? -sideways : sideways), { extending });
    else if (downwards) moveTo(sentenceFrom(cursor, downwards, extending), { extending });
    else if (key === " " || kind) {
      if (kind) kind.checked = true;
      const said = toggle(ask, selection());
      moveTo(Math.max(anchor, cursor) + 1, { said });
    } else if (key.toLowerCase() === "e" && "points" in ask.querySelector(".marks").dataset) {
      // The mark under the cursor, or else the one just made, which the cursor has moved past.
      const marks = marksOf(ask), at = [words[cursor], latest].map((near) => marks.findIndex((mark) => near && overlaps(mark, near))).find((index) => index >= 0);
      at === undefined ? announce("Mark some words first.") : point(ask, at);
    } else if (key === "Escape") root.blur();
    else return;
    event.preventDefault();
  }

  function mouseInRationale(down) {
    if (!down.target.closest(".written") || down.button) return;
    // A drag may end anywhere on the page.
    document.addEventListener("mouseup", (up) => {
      const ask = activeAsk(), at = ranges.under(down), dragged = ranges.selected(root);
      const clicked = at === null || !down.target.closest("[data-at]") ? [] : words.filter((word) => word.start <= at && at <= word.end).slice(0, 1);
      const stretch = stretchOf(dragged ? words.filter((word) => overlaps(word, dragged)) : clicked);
      if (!ask || !stretch || ask.closest("[inert]")) return;
      // The first click of a double click has marked the word already.
      if (down.detail !== 2) announce(toggle(ask, stretch));
      getSelection().removeAllRanges();
      root.blur();
      root.dispatchEvent(new CustomEvent("stretch", { bubbles: true, detail: stretch }));
    }, { once: true });
  }

  work.addEventListener("shown", () => {
    root = work.querySelector("#answer #rationale[data-text]");
    if (!root) return;
    // The text comes from an attribute, as the page holds only what Markdown shows of it.
    const text = JSON.parse(root.dataset.text);
    [letters, words, cursor, anchor, latest] = [[...text], findWords(text), 0, 0, null];
    root.addEventListener("mousedown", mouseInRationale);
    root.addEventListener("keydown", keyInRationale);
    root.addEventListener("focus", () => activeAsk() && root.matches(":focus-visible") && moveTo(cursor));
    root.addEventListener("blur", ({ target }) => {
      ranges.paint(target, [], "cursor");
      target.closest("form")?.classList.remove("marking-by-key");
    });
    draw();
  });
  work.addEventListener("restored", draw);
  work.addEventListener("input", ({ target }) => {
    if (target.matches(".ask-spans .none input:checked")) store(target.closest(".ask"), []);
    draw();
  });
  work.addEventListener("click", ({ target }) => {
    if (!target.closest("[data-marks]")) return;
    questions.goTo(target.closest(".ask"), { quietly: true });
    root.focus({ preventScroll: true });
    moveTo(cursor);
  });
})();
