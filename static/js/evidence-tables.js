// Tables in the evidence pane, where they are wider than it: no column or cell is out of sight without a sign.
"use strict";

(() => {
  // Above a table that is too wide, buttons that count the columns out of sight on each side, and lead to them.
  // It measures now, and gives the function that writes, so that many tables cost one layout.
  function signColumns(table) {
    const frame = table.getBoundingClientRect(), cells = [...(table.querySelector("tbody tr")?.cells ?? [])];
    const counts = [
      cells.filter((cell) => cell.getBoundingClientRect().left < frame.left - 4).length,
      cells.filter((cell) => cell.getBoundingClientRect().right > frame.right + 4).length,
    ];
    const wide = table.scrollWidth > table.clientWidth + 1;
    return () => {
      if (table.previousElementSibling?.matches(".more")) table.previousElementSibling.remove();
      if (!wide) table.querySelector("thead").style.translate = "";
      table.dataset.more = ["left", "right"].filter((_, i) => wide && counts[i]).join(" ");
      if (!wide) return table.removeAttribute("tabindex");
      table.tabIndex = 0;
      const button = (count, side) => `<button type="button" tabindex="-1" data-side="${side}" aria-label="${count} more column${count > 1 ? "s" : ""}"></button>`;
      table.insertAdjacentHTML("beforebegin", `<p class="more">${counts.map((count, i) => (count ? button(count, 2 * i - 1) : "")).join("")}</p>`);
    };
  }

  function signAll(selector) {
    const tables = [...document.querySelectorAll(selector)].filter((table) => table.checkVisibility());
    tables.map(signColumns).forEach((write) => write());
  }
  document.addEventListener("evidence:sized", () => signAll(".facts .scroll"));
  document.addEventListener("toggle", ({ target }) => {
    if (target.matches(".facts details") && target.querySelector(".scroll:not([data-more])")) signAll(".facts .scroll:not([data-more])");
  }, true);

  // A table that scrolls sideways cannot have a sticky header, so its header is moved along instead.
  function keepHeaders() {
    for (const table of document.querySelectorAll(".facts .records .scroll[tabindex]")) {
      const head = table.querySelector("thead"), { top, height } = table.getBoundingClientRect();
      const hidden = Math.min(table.previousElementSibling.getBoundingClientRect().bottom - top, height - 2 * head.offsetHeight);
      head.style.translate = hidden > 2 ? `0 ${hidden}px` : "";
    }
  }
  document.addEventListener("scroll", ({ target }) => {
    if (target.matches?.(".facts .scroll")) signColumns(target)();
    else keepHeaders();
  }, true);

  const spellOut = (element) => element?.closest(".facts .address")?.classList.replace("address", "long");
  document.addEventListener("evidence:found", ({ detail: range }) => spellOut(range?.startContainer.parentElement) && signAll(".facts .scroll"));
  document.addEventListener("click", ({ target }) => {
    const table = target.closest(".facts .more")?.nextElementSibling;
    if (table && target.dataset.side) {
      table.scrollLeft += target.dataset.side * table.clientWidth * 0.8;
      table.closest(".facts").focus({ preventScroll: true }); // so that Enter still saves the answer
    }
    if (spellOut(target)) signAll(".facts .scroll");
  });

  // In a table, the arrow keys scroll it. The screen would take them for back and forward.
  document.addEventListener("keydown", (event) => {
    if (event.target.matches(".facts .scroll") && event.key.startsWith("Arrow")) event.stopPropagation();
  }, true);
})();
