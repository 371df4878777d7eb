// Modal forms, and the notice at the foot of the page.

import { button, fill, html } from "./dom.js";

const NOTICE_MS = 8000;
let noticeTimer;

/** Show a form. `submit` runs on confirmation; if it fails, the form stays open with the reason and what was typed. */
export function ask(title, body, { confirm, style = "primary", submit } = {}) {
  const problem = html("p", { class: "problem", role: "alert" });
  const confirming = confirm && html("button", { class: style }, confirm);
  const closing = button(confirm ? "Cancel" : "Close", () => dialog.close());
  const form = html("form", { onsubmit, onkeydown }, html("h2", {}, title), body, problem);
  form.append(html("div", { class: "actions" }, closing, confirming));
  const dialog = html("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);

  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await submit(event.submitter);
      dialog.close();
    } catch (error) {
      fill(problem, error.message);
    } finally {
      form.ariaBusy = null;
    }
  }

  function onkeydown(event) {
    if (confirm && event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  }

  document.body.append(dialog);
  dialog.showModal();
}

/** A notice that is `lasting` stays until it is dismissed or replaced. */
export function notify(content, { lasting = false, style = "" } = {}) {
  const notices = document.getElementById("notices");
  const dismiss = () => fill(notices);
  const dismissing = lasting && button("Dismiss", dismiss);
  fill(notices, html("div", { class: `notice ${style}` }, html("div", {}, content), dismissing));
  clearTimeout(noticeTimer);
  if (!lasting) noticeTimer = setTimeout(dismiss, NOTICE_MS);
}
