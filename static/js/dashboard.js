// Redraws the dashboard only when someone is looking, and keeps their place when it does.
"use strict";

const figures = document.getElementById("progress");
let scrolled = [];

figures.addEventListener("htmx:beforeRequest", (event) => {
  const paused = document.hidden || !document.getElementById("live").checked;
  if (paused && figures.querySelector(".figures")) event.preventDefault();
});
figures.addEventListener("htmx:beforeSwap", () => {
  scrolled = [...figures.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
});
figures.addEventListener("htmx:afterSwap", () => {
  figures.querySelectorAll(".scroll").forEach((box, index) => (box.scrollLeft = scrolled[index] ?? 0));
});
