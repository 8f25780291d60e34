// The evidence pane: lighting its parts, and letting a person point at one. A citation is BLOCK:LOCATOR.
// A row or value has its citation in `data-part`, and what holds several has its own in `data-branch`. A text has the start
// of its citations in `data-text`, and the offsets of its sentences in `data-sentences`.
"use strict";

const evidence = (() => {
  const STEPS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
  const FIRST_ELEMENTS = 500;
  let pane = null;
  let deferred = []; // the elements that wait for the pane's first paint
  let lit = [], litAt = 0; // the citations that `light` was given, and the one that was last scrolled to
  let found = null; // the page's range of the search's current match
  let picking = null; // while `pick` waits: the parts, the cursor among them, and what to do at the end
  let before = null; // the text, scroll position and folds of the last screen's pane

  const all = (selector) => [...pane.querySelectorAll(selector)];
  const one = (selector) => pane.querySelector(selector);
  const say = (text) => (one("[role=status]").textContent = text);

  // A citation's place: a text with a stretch of it, or an element. A value inside a row is shown by its row.
  function placeOf(citation) {
    const [, prefix, start, end] = citation.match(/^(\w+:(?:\d+\/)?)(\d+)-(\d+)$/) ?? [];
    const text = prefix && one(`[data-text="${prefix}"]`);
    if (text) return { text, start: Number(start), end: Number(end) };
    for (let path = citation; path; path = path.slice(0, Math.max(path.lastIndexOf("/"), 0))) {
      const element = one(`[data-part="${CSS.escape(path)}"], [data-branch="${CSS.escape(path)}"]`);
      if (element) return { element };
    }
    return {};
  }

  // Gives those citations, and no others, the class. Returns the elements that show each.
  function paint(citations, className) {
    const places = citations.map(placeOf);
    all(`.${className}:not(mark)`).forEach((element) => element.classList.remove(className));
    const painted = all(`mark.${className}`).map((mark) => mark.closest("[data-text]"));
    for (const text of new Set([...painted, ...places.map((place) => place.text).filter(Boolean)])) {
      const own = places.filter((place) => place.text === text);
      ranges.paint(text, own.map((place) => ({ ...place, className })), className).forEach((marks, i) => (own[i].marks = marks));
    }
    places.forEach(({ element }) => element?.classList.add(className));
    pane.dispatchEvent(new Event("evidence:painted", { bubbles: true }));
    return places.map(({ element, marks }) => marks ?? (element ? [element] : []));
  }

  function unfold(element) {
    for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }

  // Brings an element or a range into view, with what stands before it.
  function reveal(target, movePage = true) {
    if (!target) return;
    showRest();
    const element = target.closest ? target : target.startContainer.parentElement;
    unfold(element);
    const distance = (top, bottom) => {
      const box = target.getBoundingClientRect();
      return box.top >= top && box.bottom <= bottom ? 0 : box.top - top - Math.max(0, bottom - top - box.height) / 3;
    };
    const frame = pane.getBoundingClientRect(), table = element.closest(".scroll");
    const overhead = [one(".tools"), table?.querySelector("thead"), table?.previousElementSibling?.closest(".more")];
    const covered = overhead.reduce((sum, part) => sum + (part?.offsetHeight ?? 0), 0);
    pane.scrollTop += distance(frame.top + covered, frame.bottom);
    if (movePage) scrollBy(0, distance(covered, innerHeight));
    if (table && target !== element) {
      const box = target.getBoundingClientRect(), { left, right, width } = table.getBoundingClientRect();
      if (box.left < left || box.right > right) table.scrollLeft += box.left - left - width / 2;
    }
  }

  // Highlights those parts, and scrolls to the first. With `movePage: false`, only the pane may scroll.
  function light(citations, { movePage = true } = {}) {
    if (!pane) return;
    [lit, litAt, found] = [citations, 0, null];
    if (!picking) paint([], "current");
    const shown = paint(lit, "lit").flat();
    shown.forEach(unfold);
    reveal(shown[0], movePage);
  }

  // The words that the page has for a citation.
  function textOf(citation) {
    if (!pane) return "";
    const { element } = placeOf(citation);
    if (element) return element.cells ? [...element.cells].map((cell) => cell.textContent).filter(Boolean).join(", ") : element.textContent;
    const words = paint([citation], "read")[0].map((mark) => mark.textContent).join("");
    paint([], "read");
    return words;
  }

  // Scrolls to the next of the lit parts, and reads it out.
  function next() {
    if (!pane || !lit.length) return;
    litAt = (litAt + 1) % lit.length;
    reveal(paint([lit[litAt]], "current")[0][0]);
    say(`${litAt + 1} of ${lit.length}: ${textOf(lit[litAt])}`);
  }

  const partsOf = ({ dataset: { part, text, sentences } }) => part ?? sentences.split(" ").filter(Boolean).map((span) => text + span);

  // The part that an element is in. In a text, that is the sentence at the offset.
  function partAt(element, offset) {
    const holder = element.closest("[data-part], [data-text]");
    if (!holder?.dataset.text) return holder?.dataset.part;
    const startOf = (citation) => parseInt(citation.slice(holder.dataset.text.length));
    return offset === null ? undefined : partsOf(holder).findLast((citation, i) => !i || startOf(citation) <= offset);
  }

  const partFound = () => found && partAt(found.element, found.offset);

  function partLit() {
    const { text, start, element } = lit.length ? placeOf(lit[litAt]) : {};
    return text ? partAt(text, start) : element && partAt(element.querySelector("[data-part]") ?? element);
  }

  function partInView() {
    const top = Math.max(one(".tools").getBoundingClientRect().bottom, 0);
    const isBelow = (element) => element.checkVisibility() && element.getBoundingClientRect().bottom > top + 8;
    const holder = all("[data-part], [data-text]").find(isBelow);
    if (!holder) return undefined;
    const box = holder.getBoundingClientRect();
    const offset = box.top < top ? ranges.under({ clientX: box.left + box.width / 2, clientY: top + 30 }) : 0;
    return partAt(holder, offset ?? 0);
  }

  function moveTo(index, { quietly = false, preface = "" } = {}) {
    picking.at = Math.max(0, Math.min(index, picking.parts.length - 1));
    const citation = picking.parts[picking.at], shown = paint([citation], "current")[0];
    if (quietly) return;
    reveal(shown[0]);
    say(`${preface}${textOf(citation)} (${picking.at + 1} of ${picking.parts.length})`);
  }

  // A promise of the citation that the person chooses, or of null if they give up or the screen changes.
  function pick() {
    finish(null);
    const parts = pane ? all("[data-part], [data-text]").flatMap(partsOf) : [];
    if (!parts.length) return Promise.resolve(null);
    return new Promise((resolve) => {
      const start = partFound() ?? partLit() ?? partInView();
      picking = { parts, resolve, opener: document.activeElement, pageAt: scrollY };
      pane.classList.add("picking");
      pane.role = "application"; // so that a screen reader passes the arrow keys on
      one(".pointing").hidden = false;
      pane.style.setProperty("--tools", `${one(".tools").offsetHeight}px`);
      pane.focus({ preventScroll: true });
      moveTo(parts.indexOf(start), { preface: "Point at the evidence. Arrow keys move, Space chooses, Escape cancels. " });
    });
  }

  function finish(citation, { giveFocusBack = true } = {}) {
    if (!picking) return;
    const { resolve, opener, pageAt } = picking;
    picking = null;
    getSelection().removeAllRanges();
    paint([], "current");
    pane.classList.remove("picking");
    pane.role = "region";
    one(".pointing").hidden = true;
    pane.style.removeProperty("--tools");
    say(citation ? `Chosen: ${textOf(citation)}` : "Nothing chosen.");
    if (giveFocusBack && pane.isConnected) {
      document.activeElement.blur();
      opener.focus({ preventScroll: true });
      scrollTo(scrollX, pageAt);
    }
    resolve(citation);
  }

  // The selected words. A selection that runs over several texts counts in the one where it began.
  function selection() {
    const { anchorNode, isCollapsed } = getSelection();
    const text = !isCollapsed && (anchorNode.closest ? anchorNode : anchorNode.parentElement).closest(".facts [data-text]");
    const stretch = text && ranges.selected(text);
    return stretch ? `${text.dataset.text}${stretch.start}-${stretch.end}` : undefined;
  }

  function keyWhilePicking({ key, target, repeat }) {
    const chooses = key === " " || key === "Enter";
    if (chooses && target.closest(".tools button")) return false;
    if (key === "Escape") finish(null);
    else if (chooses) repeat || finish(selection() ?? picking.parts[picking.at]);
    else if (key in STEPS) moveTo(picking.at + STEPS[key]);
    else return false;
    return true;
  }

  // On the way down, so that the screen's own keys see none that is used here.
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (!pane || event.ctrlKey || event.metaKey || event.altKey || target.closest("input:not([type=radio], [type=checkbox]), textarea, select, dialog[open]")) return;
    if (picking && keyWhilePicking(event)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else if (key.startsWith("Page") && pane.scrollHeight > pane.clientHeight && target.matches("body, #work h1") && pane.closest("#work")) {
      event.preventDefault();
      pane.scrollTop += Math.sign(STEPS[key]) * pane.clientHeight * 0.8;
    }
  }, true);

  document.addEventListener("mousemove", (event) => {
    if (!picking || event.buttons || !(event.movementX || event.movementY) || !pane.contains(event.target) || selection()) return;
    const index = picking.parts.indexOf(partAt(event.target, ranges.under(event)));
    if (index >= 0 && index !== picking.at) moveTo(index, { quietly: true });
  });
  document.addEventListener("mousedown", (down) => {
    if (!picking || down.button || !down.target.closest(".facts .evidence-blocks")) return;
    const pressed = partAt(down.target, ranges.under(down));
    // A drag may end anywhere on the page.
    const released = () => picking && (selection() ?? pressed) && finish(selection() ?? pressed);
    document.addEventListener("mouseup", released, { once: true });
  });
  // A finger selects by handles, with no event at the end.
  document.addEventListener("selectionchange", () => pane && (one("[data-choose]").hidden = !selection() || matchMedia("(pointer: fine)").matches));
  document.addEventListener("focusin", ({ target }) => pane?.contains(target) || finish(null, { giveFocusBack: false }));

  document.addEventListener("click", (event) => {
    const { target } = event, link = target.closest("a[data-cites]");
    if (link) {
      event.preventDefault();
      light(JSON.parse(link.dataset.cites));
    }
    if (!pane?.contains(target)) return;
    if (target.closest("[data-cancel]")) finish(null);
    if (target.closest("[data-choose]")) finish(selection() ?? null);
    // After a mouse click, Enter should still save the answer.
    if (event.detail && target.closest("summary")) pane.focus({ preventScroll: true });
  });

  // Whatever has `data-cites`, a JSON list of citations, lights them while the mouse or the focus is on it.
  let litBefore = null;
  for (const type of ["mouseover", "focusin"]) {
    document.addEventListener(type, ({ target }) => {
      const cites = target.closest("[data-cites]")?.dataset.cites;
      if (!pane || picking) return;
      if (cites) {
        const earlier = litBefore?.replacedBy === lit ? litBefore.citations : lit;
        light(JSON.parse(cites), { movePage: false });
        litBefore = { citations: earlier, replacedBy: lit };
      } else if (litBefore?.replacedBy === lit) {
        paint((lit = litBefore.citations), "lit");
        litAt = 0;
      }
    });
  }

  document.addEventListener("evidence:found", ({ detail: range }) => {
    found = range && { element: range.startContainer.parentElement, offset: ranges.offsetOf(range.startContainer, range.startOffset) };
    if (!range) return;
    found.element = found.element.closest("[data-part], [data-text]") ?? found.element; // which outlives any painting
    reveal(range);
    if (picking && partFound()) moveTo(picking.parts.indexOf(partFound()), { quietly: true });
  });

  function measure() {
    if (!pane) return;
    if (one(".evidence-blocks").offsetHeight > Math.min(pane.clientHeight + 40, innerHeight)) pane.classList.add("long");
    pane.dispatchEvent(new Event("evidence:sized", { bubbles: true }));
  }
  addEventListener("resize", measure);

  // Several outputs on one item come in a row. The person then finds the evidence as they left it.
  document.addEventListener("htmx:beforeSwap", () => {
    before = pane && { text: one(".evidence-blocks").textContent, top: pane.scrollTop, folds: all("details").map((fold) => fold.open) };
  });
  // By now the next pane is on the page too, and the browser has not yet worked out how it looks.
  document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
    if (target !== pane) return;
    one(".evidence-blocks").replaceChildren(); // or htmx would send an event to each of its elements
    document.querySelectorAll(".facts .evidence-blocks").forEach(deferRest);
  });

  // A pane of thousands of elements is painted in two goes, so that its first screenful need not wait for the rest.
  function deferRest(blocks) {
    const last = blocks.getElementsByTagName("*")[FIRST_ELEMENTS];
    if (!last || !matchMedia("(min-width: 60.01rem)").matches) return;
    for (let kept = last.closest("tr") ?? last; kept !== blocks; kept = kept.parentElement) {
      for (let later = kept.nextElementSibling; later; later = later.nextElementSibling) deferred.push(later);
    }
    deferred.forEach((element) => (element.hidden = true));
    requestAnimationFrame(() => setTimeout(showRest));
  }

  function showRest() {
    if (!deferred.length) return;
    deferred.splice(0).forEach((element) => (element.hidden = false));
    measure();
  }

  function setUp() {
    const shown = document.querySelector(".facts");
    if (shown === pane) return;
    finish(null, { giveFocusBack: false });
    [pane, lit, litAt, found] = [shown, [], 0, null];
    const same = pane && before?.text === one(".evidence-blocks").textContent;
    if (same) all("details").forEach((fold, i) => (fold.open = before.folds[i]));
    if (same && before.top) showRest();
    measure();
    if (same) pane.scrollTop = before.top;
  }
  // On the way down, so that the pane is ready when the screen's other scripts hear of it.
  document.addEventListener("shown", setUp, true);
  setUp();

  return { light, next, pick, textOf };
})();
