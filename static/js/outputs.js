// "Only these marks" narrows the marks over an output to one rater's. Pressed again, it shows everyone's.
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-only]");
  if (!button) return;
  const output = button.closest(".reviewed");
  const only = button.ariaPressed === "true" ? null : button.dataset.only;
  for (const one of output.querySelectorAll("[data-only]")) one.ariaPressed = one.dataset.only === only;
  output.classList.toggle("narrowed", only !== null);
  for (const mark of output.querySelectorAll("mark[data-by]")) {
    mark.dataset.everyones ??= mark.className;
    const theirs = mark.dataset.by.split(" ").find((entry) => entry.startsWith(`${only}:`));
    mark.className = theirs ? `over theirs kind-${theirs.split(":")[1]}` : mark.dataset.everyones;
  }
  output.querySelector(".theirs")?.scrollIntoView({ block: "nearest" });
});

// The options in the filters are those of the question that the page was drawn for.
document.addEventListener("change", ({ target }) => {
  if (target.matches(".output-filters [name=question]")) target.form.option.length = 1;
});
