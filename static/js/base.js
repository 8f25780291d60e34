// What every page shares: showing a failed request, sending a form once, copy buttons, and going back.
"use strict";

function showProblem(text) {
  const box = document.getElementById("problem");
  box.textContent = text;
  box.hidden = !text;
}

// No reply, a request that arrived in part, a proxy's rate limit, or a fault of the server: sending it again may work.
const mayPass = ({ status }) => [0, 408, 429].includes(status) || status >= 500;

document.addEventListener("htmx:afterRequest", ({ detail: { xhr, successful, elt } }) => {
  if (successful) return showProblem("");
  if (elt.hasAttribute("data-retries") && mayPass(xhr)) return;
  const plain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  showProblem(plain ? xhr.responseText : "The server did not answer. Check your connection and try again.");
});

// A second press would abandon the first request's reply. It is let through only once that has had time to arrive.
const PATIENCE_MS = 15000;
const doneSending = (form) => form.removeAttribute("aria-busy");
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (form.hasAttribute("aria-busy")) return event.preventDefault();
  form.setAttribute("aria-busy", "true");
  setTimeout(doneSending, PATIENCE_MS, form);
});

// The Back button may bring a page back as it was left. A form that acts only once must then be fetched anew.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  document.querySelectorAll("form[aria-busy]").forEach(doneSending);
  if (document.querySelector("form[data-once]")) location.replace(location.pathname + location.search);
});

// Going back, a browser puts what was typed into a fresh page. The record of what it was typed over must return too.
const kept = document.querySelector("[data-kept-in-history]");
if (kept) {
  const wentBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (wentBack && history.state?.kept) kept.value = history.state.kept;
  else history.replaceState({ kept: kept.value }, "");
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  if (source.select) source.select();
  else getSelection().selectAllChildren(source);
  // Not the clipboard API, which is absent over plain HTTP, as on a lab's network.
  button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
});

// Through the history where there is one, because the browser then puts back what was typed.
document.addEventListener("click", (event) => {
  if (!event.target.closest("[data-back]") || history.length < 2) return;
  event.preventDefault();
  history.back();
});

// A browser cannot point at a faulty field that is folded away.
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);
