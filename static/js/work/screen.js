// What happens around each screen: announcing it, dialogs, and lighting up cited evidence.
// The other scripts listen for the `shown` event.
"use strict";

(() => {
  const work = document.getElementById("work");
  const byId = (id) => document.getElementById(id);

  function screenShown(swapped) {
    work.dispatchEvent(new Event("shown"));
    // On a narrow screen the questions come below the evidence, and so would the feedback on them.
    setTimeout(() => work.querySelector("[data-reveal]")?.scrollIntoView({ block: "nearest" }));
    if (!swapped) return;
    work.querySelector("h1").focus({ preventScroll: true });
    const spoken = work.querySelectorAll(":is(#saved, #changed, [data-announce]):not([hidden])");
    byId("announce").textContent = [...spoken].map((part) => part.textContent).join(". ");
  }
  work.addEventListener("htmx:afterSwap", ({ target }) => target === work && screenShown(true));
  document.addEventListener("DOMContentLoaded", () => screenShown(false));

  work.addEventListener("input", () => byId("hint").replaceChildren());
  work.addEventListener("click", (event) => {
    const opener = event.target.closest("[data-opens]");
    if (opener) byId(opener.dataset.opens).showModal();
    event.target.closest("[data-closes]")?.closest("dialog").close();
    // After a mouse click, the arrow keys should still mean back and forward.
    if (event.detail && event.target.closest(".choice, .kind, .asks button")) setTimeout(() => document.activeElement.matches("input, button") && document.activeElement.blur());
  });

  // A dialog never shows what it held for an earlier item.
  work.addEventListener("htmx:beforeRequest", ({ detail: { target } }) => {
    if (target.closest("dialog")) target.textContent = "Loading…";
  });
  work.addEventListener("htmx:afterRequest", ({ detail: { target, successful } }) => {
    if (target?.closest("dialog") && !successful) target.textContent = "This could not be loaded. Close it and try again.";
  });
})();
