// On a topic's page, or in place of one that is gone: links to facts that have left it, and a button that copies each fact's lasting link.
{
  const finder = new URL("../fact.html", document.currentScript.src);
  const follow = () => {
    const id = new URLSearchParams(`id=${location.hash.slice(1)}`).get("id");
    if (id && !document.getElementById(id)) location.replace(finder + location.hash);
  };
  addEventListener("hashchange", follow);
  addEventListener("DOMContentLoaded", follow);

  for (const link of document.querySelectorAll(".fact h3 a")) {
    const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy link" });
    button.onclick = async () => {
      try {
        await navigator.clipboard.writeText(link.href);
        button.textContent = "Copied";
        setTimeout(() => (button.textContent = "Copy link"), 2000);
      } catch {
        prompt("Copy this link:", link.href); // Plain HTTP has no clipboard.
      }
    };
    link.closest("h3").after(button);
  }
}
