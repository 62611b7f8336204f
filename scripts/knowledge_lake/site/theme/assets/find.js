// fact.html#ID leads to whichever page has that fact now.
function find() {
  // Unlike decodeURIComponent, this takes a stray %.
  const id = new URLSearchParams(`id=${location.hash.slice(1)}`).get("id").replace(/^-_/, "_");
  const page = Object.keys(places).find((path) => places[path].includes(id));
  if (page) location.replace(`${page}.html#${id.startsWith("_") ? "-" : ""}${encodeURIComponent(id)}`);
  else document.querySelector(".kl .missing").hidden = false;
}
addEventListener("hashchange", find);
find();
