// Keeps answers across reloads, and sends them until the site confirms that it has them.
addEventListener("DOMContentLoaded", () => {
  const lease = document.querySelector("[name=lease]");
  const form = lease.form;
  const status = document.getElementById("status");
  const name = "turkscreen-" + lease.dataset.draft;
  const inputs = [...form.querySelectorAll("[type=radio], [type=checkbox], textarea")];
  const part = input => input.matches("textarea") ? "value" : "checked";
  const pause = seconds => new Promise(resume => setTimeout(resume, 1000 * seconds));

  // A browser may forbid storage. The form works without it.
  function stored(use) {
    try { return use(localStorage); } catch { return null; }
  }

  const draft = stored(storage => JSON.parse(storage.getItem(name)));
  if (draft?.length === inputs.length) {
    inputs.forEach((input, n) => { input[part(input)] = draft[n]; });
    form.dispatchEvent(new Event("change"));
  }
  form.addEventListener("input", () => {
    stored(storage => storage.setItem(name, JSON.stringify(inputs.map(i => i[part(i)]))));
  });

  function post() {
    const body = new URLSearchParams(new FormData(form));
    const options = {method: "POST", body, redirect: "manual", signal: AbortSignal.timeout(20000)};
    return fetch(form.action, options).catch(() => null);
  }

  form.addEventListener("submit", async event => {
    if (event.defaultPrevented) return;
    event.preventDefault();
    for (let wait = 0.5; ; wait = Math.min(2 * wait, 5)) {
      const reply = await post();
      if (reply?.type === "opaqueredirect") break;
      // A refusal is final. Sending the plain form shows its reason.
      if (reply && reply.status < 500 && reply.status !== 429) return form.submit();
      if (status) status.textContent = "Cannot reach the site. Keep this page open: we will keep trying.";
      await pause(wait);
    }
    stored(storage => storage.removeItem(name));
    location.replace(form.action);
  });
});
