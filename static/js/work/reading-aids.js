// Reading aids: the sentence, step or marked words that a reviewer is at light up the evidence that they are about.
"use strict";

(() => {
  const work = document.getElementById("work");
  const PAUSE = 150; // milliseconds that a moving cursor must rest before the server is asked about its words
  // The row of controls, a promise of each sentence's aid, the sentence that is lit, and a count of what was asked for.
  let row = null, sentences = null, at = -1, latest = 0;

  const textOf = (aid) => document.getElementById(aid.other ? "other-rationale" : "rationale");
  const say = (words) => (row.querySelector("[role=status]").textContent = words);

  async function fetched(query = "") {
    const reply = await fetch(row.dataset.aids + query);
    if (!reply.ok) throw new Error(reply.statusText);
    return (await reply.json()).aids;
  }

  // Shows the aid that `find` gives, unless the person has asked for another or left the screen meanwhile.
  async function show(find, { outlined = false, movePage = false } = {}) {
    const own = ++latest;
    try {
      const all = await (sentences ??= fetched());
      const aid = await find(all, () => own === latest);
      if (own !== latest || !aid) return;
      at = all.findLastIndex((one) => one.other === aid.other && one.start <= aid.start);
      for (const text of work.querySelectorAll("#rationale, #other-rationale")) {
        const [marks] = ranges.paint(text, outlined && text === textOf(aid) ? [{ ...aid, className: "aided" }] : [], "aid");
        marks?.[0]?.scrollIntoView({ block: "nearest" });
      }
      evidence.light(aid.citations, { movePage });
      const count = aid.citations.length;
      row.querySelector("[data-next-lit]").disabled = !count;
      const none = document.querySelector(".facts.long") ? "Nothing is lit. Try the search." : "Nothing is lit.";
      say(count ? `${count} likely ${count > 1 ? "parts are" : "part is"} lit.` : none);
    } catch {
      if (own !== latest) return;
      sentences = null;
      evidence.light([]);
      say("The server did not answer. Try again.");
    }
  }

  function showStretch({ start, end }) {
    show(async (all, isWanted) => {
      await new Promise((resolve) => setTimeout(resolve, PAUSE));
      return isWanted() && (await fetched(`?start=${start}&end=${end}`))[0];
    });
  }

  work.addEventListener("shown", () => {
    [row, sentences, at] = [work.querySelector("[data-aids]"), null, -1];
    latest++;
    // Steps that were stored apart from the rationale have no offsets into it.
    if (row && !document.getElementById("rationale")) row.hidden = true;
  });
  work.addEventListener("stretch", ({ detail }) => row && showStretch(detail));
  work.addEventListener("step", ({ target }) => {
    const pieces = row && target.closest("#rationale") ? [...target.querySelectorAll("[data-at]")] : [];
    if (!pieces.length) return;
    const { dataset: last, textContent } = pieces.at(-1);
    showStretch({ start: pieces[0].dataset.at, end: last.end ?? Number(last.at) + [...textContent].length });
  });
  work.addEventListener("click", (event) => {
    if (!row) return;
    const { target } = event, by = Number(target.closest("[data-sentence]")?.dataset.sentence);
    const text = target.closest(".written")?.closest("#rationale, #other-rationale");
    // After a mouse click, Enter should still save the answer.
    if (event.detail && row.contains(target)) target.closest("button")?.blur();
    if (by) show((all) => all.at(at < 0 && by < 0 ? -1 : (at + by) % all.length), { outlined: true });
    else if (target.closest("[data-next-lit]")) evidence.next();
    else if (text && !text.matches(".markable") && getSelection().isCollapsed) {
      const offset = ranges.under(event);
      if (offset !== null) show((all) => all.findLast((aid) => textOf(aid) === text && aid.start <= offset), { outlined: true });
    }
  });
})();
