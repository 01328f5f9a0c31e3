(() => {
  const form = document.getElementById("task");
  const papers = [...form.querySelectorAll("fieldset")].filter(p => p.querySelector("[type=radio]"));
  const button = form.querySelector("[type=submit]");
  const status = document.getElementById("status");
  const notice = document.getElementById("notice");
  const closed = form.dataset.closed;
  const keys = {y: "yes", n: "no", u: "unclear"};
  const isOpen = paper => !paper.querySelector(":checked");
  let sent = false;

  function inView(paper) {
    const box = paper.getBoundingClientRect();
    return box.bottom > 60 && (box.top < innerHeight * 0.7 || box.bottom < innerHeight);
  }

  // Keys never answer a paper that the worker cannot see.
  function current() {
    const visible = papers.filter(inView);
    return visible.find(p => p.contains(document.activeElement)) || visible.find(isOpen);
  }

  function outline() {
    const chosen = current();
    for (const paper of papers) paper.classList.toggle("current", paper === chosen);
  }

  function refresh() {
    const done = papers.length - papers.filter(isOpen).length;
    form.querySelector("progress").value = done;
    status.textContent = closed || (sent ? "Sending..." : `${done} of ${papers.length} answered`);
    button.disabled = sent || Boolean(closed);
    for (const paper of papers) if (!isOpen(paper)) paper.classList.remove("gap");
    outline();
  }

  function visit(paper, top = paper) {
    if (!paper) return button.focus();
    (paper.querySelector(":checked") || paper.querySelector("[type=radio]")).focus({preventScroll: true});
    top.scrollIntoView();
  }

  addEventListener("keydown", event => {
    const answer = keys[event.key.toLowerCase()];
    if (!answer || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("textarea, select, input:not([type=radio])")) return;
    event.preventDefault();
    const paper = current();
    if (!paper) return visit(papers.find(isOpen));
    paper.querySelector(`[value=${answer}]`).click();
    const next = papers.slice(papers.indexOf(paper)).find(isOpen) || papers.find(isOpen);
    // A new question starts at its heading and examples.
    const section = next?.closest("section");
    visit(next, section?.querySelector("fieldset") === next && !section?.contains(paper) ? section : next);
  });

  form.addEventListener("submit", event => {
    const gap = papers.find(isOpen);
    if (gap || sent || closed) event.preventDefault();
    else sent = true;
    refresh();
    if (gap) {
      gap.classList.add("gap");
      status.textContent += `. Paper ${papers.indexOf(gap) + 1} needs an answer.`;
      visit(gap);
    }
  });

  form.noValidate = true;
  form.addEventListener("change", refresh);
  for (const name of ["scroll", "focusin"]) addEventListener(name, outline);
  // Coming back after a failed send must allow another try.
  addEventListener("pageshow", () => { sent = false; refresh(); });
  notice.textContent = closed || "";
  notice.hidden = !closed;
  refresh();
})();
