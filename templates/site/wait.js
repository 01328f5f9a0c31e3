// Asks again now and then, and reloads only when there is something new to show.
(() => {
  const reason = document.querySelector("[data-idle]").dataset.idle;
  async function ask() {
    const reply = await fetch(location.href, {redirect: "manual"}).catch(() => null);
    const answered = reply && reply.status < 500 && reply.status !== 429;
    if (answered && reply.headers.get("X-Idle") !== reason) return location.reload();
    setTimeout(ask, 2000 + 1000 * Math.random());
  }
  setTimeout(ask, 1000);
})();
