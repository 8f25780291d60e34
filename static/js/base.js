// What every page shares: showing a failed request, sending a form once, and copy buttons.
"use strict";

function showProblem(text) {
  const box = document.getElementById("problem");
  box.textContent = text;
  box.hidden = !text;
}

document.addEventListener("htmx:afterRequest", ({ detail: { xhr, successful, elt } }) => {
  if (successful) return showProblem("");
  if (elt.hasAttribute("data-retries") && (xhr.status === 0 || xhr.status >= 500)) return;
  const plain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showProblem(plain ? xhr.responseText : "The server did not answer. Check your connection and try again.");
});

// A double click would send a form twice, and so join a study as two people or use up a one-time link.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post]:not([hx-post]) button")) event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  if (source.select) source.select();
  else getSelection().selectAllChildren(source);
  // Not the clipboard API, which is absent over plain HTTP, as on a lab's network.
  button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
});
