// Modal forms, and the notice at the foot of the page.

import { button, fill, html, restoreFocus } from "./dom.js";

/**
 * Show a form. `submit` runs on confirmation; if it fails, the form stays open with what was typed, the reason and any
 * `detail` of the error.
 */
export function ask(title, body, { confirm, style = "primary", submit } = {}) {
  const problem = html("div", { class: "problem", role: "alert" });
  const confirming = confirm && html("button", { class: style }, confirm);
  const closing = button(confirm ? "Cancel" : "Close", () => dialog.close());
  const form = html("form", { onsubmit, oninput: () => (typedIn = true) }, html("h2", {}, title), body, problem);
  form.append(html("div", { class: "actions" }, closing, confirming));
  const dialog = html("dialog", { "aria-label": title, onclose, onkeydown }, form);
  let typedIn = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await submit(event.submitter);
      dialog.close();
    } catch (error) {
      fill(problem, html("p", {}, error.message), error.detail).scrollIntoView({ block: "nearest" });
    } finally {
      form.ariaBusy = null;
    }
  }

  function onkeydown(event) {
    if (confirm && event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    if (event.key !== "Escape" || !typedIn || event.isComposing) return;
    event.preventDefault();
    fill(problem, html("p", {}, "Your changes are not saved. Cancel discards them."));
    closing.focus();
  }

  function onclose() {
    dialog.remove();
    restoreFocus();
  }

  document.body.append(dialog);
  dialog.showModal();
}

/** A notice stays until it is closed or replaced. */
export function notify(content, { action, style = "" } = {}) {
  const notices = document.getElementById("notices");
  const close = button("Close", () => fill(notices), { style: "quiet" });
  const actions = html("div", { class: "actions" }, action, close);
  fill(notices, html("div", { class: `notice ${style}` }, html("div", {}, content), actions));
}
