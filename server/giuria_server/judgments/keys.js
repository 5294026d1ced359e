// Single keys press the item's buttons, but only while the focus is on the item.
"use strict";

document.getElementById("item").addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const controls = [...event.currentTarget.querySelectorAll("[aria-keyshortcuts]")];
  const control = controls.find((each) => each.getAttribute("aria-keyshortcuts") === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  control.click();
});
// Only now, so that a key is never pressed on an item that is not yet listening.
document.getElementById("item").focus();
