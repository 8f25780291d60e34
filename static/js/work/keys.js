// The keyboard. A control's `data-key` lists the keys that press it.
"use strict";

(() => {
  const work = document.getElementById("work");

  function keyName({ key, shiftKey }) {
    if (key === "Enter") return shiftKey ? "Shift+Enter" : key;
    // Going by Shift, not by case, keeps the keys working with Caps Lock on.
    return /^[a-z]$/i.test(key) ? (shiftKey ? key.toUpperCase() : key.toLowerCase()) : key;
  }

  function keyInText(event) {
    if (event.key === "Escape") event.target.blur();
    else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      document.getElementById("save").click();
    }
  }

  function keyInDialog(dialog, name, target) {
    const reopens = work.querySelector(`[data-opens=${dialog.id}]`)?.dataset.key === name;
    if (reopens && !target.matches("input")) dialog.close();
  }

  function controlFor(key) {
    const others = [...work.querySelectorAll("[data-key]:not(.ask *)")];
    const other = others.find((control) => control.offsetParent && control.dataset.key.split(" ").includes(key));
    const asked = questions.controlFor(key);
    // A text question that has its answer lets the key go on to the comment.
    return asked?.matches("textarea") && asked.value && !asked.closest(".current") ? other ?? asked : asked ?? other;
  }

  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const name = keyName(event);
    const dialog = document.querySelector("dialog[open]");
    if (dialog) return keyInDialog(dialog, name, event.target);
    // A dialog that has just closed keeps the focus until the next frame.
    const target = event.target.closest("dialog") ? document.body : event.target;
    if (target.matches("input[type=search], select")) return;
    if (target.matches("textarea")) return keyInText(event);
    if (name === "Enter" && target.matches("a, summary, button:not([data-opens]), [data-opens]:focus-visible")) return;
    if (name.startsWith("Arrow") && target.matches("input")) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[name];
    if (step && questions.inReach().length > 1 && !target.closest(".facts, .outputs")) {
      event.preventDefault();
      return questions.move(step);
    }
    const control = controlFor(name) ?? controlFor(name.toLowerCase());
    if (!control || control.closest("[inert]")) return;
    event.preventDefault();
    if (event.repeat && !name.startsWith("Arrow")) return;
    if (control.matches("textarea, input[type=search]")) control.focus();
    else {
      control.closest(".choice")?.scrollIntoView({ block: "nearest" });
      control.click();
      // Moving on to the next question can scroll a long list away, and with it the only sign of what the key chose.
      control.closest(".many .choice")?.scrollIntoView({ block: "nearest" });
    }
  });

  // A button that opened a dialog gets the focus back, where Enter would open it again instead of saving.
  document.addEventListener("close", () => document.activeElement.closest("[data-opens]")?.blur(), true);
})();
