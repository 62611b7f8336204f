// The search box. Pagefind wants every word of a query, which no question meets, so each word is asked for alone.
{
  const root = new URL("..", document.currentScript.src);
  const PAGE = 20, MOST_WORDS = 40;
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const box = make("input", { type: "search", placeholder: "Search", ariaLabel: "Search", autocomplete: "off" });
  const panel = make("div", { className: "kl-results", hidden: true, ariaLive: "polite", tabIndex: -1 });
  const form = make("form", { className: "kl-search", role: "search" }, box, panel);
  document.querySelector(".md-header__inner").append(form);

  // As search.py splits what it indexes.
  const words = (text) =>
    text
      .toLowerCase()
      .replace(/[\u3040-\u9fff]/g, " $& ")
      .split(/[\s!"$-*,-\/:-@\[-`{-~\u2010-\u2027\u3000-\u303f\uff01-\uff0f]+|(?<![\p{L}\d+])[+#]+/u)
      .filter((word) => /[\p{L}\p{N}]/u.test(word));

  let loading;
  const library = () =>
    (loading ??= import(new URL("search/pagefind.js", root)).then(async (pagefind) => {
      await pagefind.init();
      return pagefind;
    }));

  // Each answer is kept while its word is in the box, since most keys change only the last one.
  let answers = new Map();
  async function answered(texts) {
    const pagefind = await library();
    const ask = async (text) => (await pagefind.search(text)).results;
    answers = new Map(texts.map((text) => [text, answers.get(text) ?? ask(text)]));
    return Promise.all(texts.map((text) => answers.get(text)));
  }

  // The best first: those that have the query word for word, then by the sum of each word's score.
  async function ranked(query) {
    // A word also finds those that start with it, so a lone letter is slow and says little.
    const telling = query.filter((word) => !/^[a-z]$/.test(word)), found = new Map();
    const singly = [...new Set(telling.length ? telling : query)];
    const each = await answered(query[1] ? [...singly, `"${query.join(" ")}"`] : singly);
    const phrase = query[1] ? each.pop() : [];
    for (const hits of each) {
      for (const hit of hits) {
        if (!found.has(hit.id)) found.set(hit.id, { hit, score: 0, phrase: false });
        found.get(hit.id).score += hit.score;
      }
    }
    for (const hit of phrase) if (found.has(hit.id)) found.get(hit.id).phrase = true;
    return [...found.values()].sort((one, other) => other.phrase - one.phrase || other.score - one.score);
  }

  async function rows(found, query, typed) {
    const results = await Promise.all(found.map(async ({ hit }) => JSON.parse(decodeURIComponent((await hit.data()).anchors[0].id))));
    const likeness = ([, text, , , weight]) => weight * ((text === typed) + (words(text).join() === query.join()));
    return results.sort((one, other) => likeness(other) - likeness(one)).map(([url, text, where, also]) => {
      const inText = (word) => text.toLowerCase().includes(word);
      const others = query.filter((word) => word.length > 2 && !inText(word) && !where.toLowerCase().includes(word) && also.toLowerCase().includes(word));
      const note = make("small", {}, where, ...(others.length ? [" · ", ...excerpt(also, others, 90)] : []));
      return make("a", { href: new URL(url, root) }, make("span", { dir: "auto" }, ...excerpt(text, query.filter((word) => inText(word) && (word.length > 3 || query.length < 3)), 220)), note);
    });
  }

  // The part of a text around the longest word that it has, with the words marked.
  function excerpt(text, query, size) {
    const longest = [...query].sort((one, other) => other.length - one.length);
    const at = text.length > size ? text.toLowerCase().indexOf(longest[0]) : 0;
    const from = at > size / 2 ? text.lastIndexOf(" ", at - 30) + 1 : 0;
    const part = (from ? "… " : "") + text.slice(from, from + size) + (text.length > from + size ? " …" : "");
    const marked = longest.map((word) => word.replace(/\+/g, "\\+"));
    if (!marked.length) return [part];
    return part.split(new RegExp(`(${marked.join("|")})`, "i")).map((piece, n) => (n % 2 ? make("mark", {}, piece) : piece));
  }

  async function search() {
    const asked = box.value, typed = asked.trim().replace(/\s+/g, " "), query = words(typed);
    let shown = [];
    try {
      const found = query.length ? await ranked(query.slice(0, MOST_WORDS)) : [];
      const page = async (from) => {
        const more = make("button", { type: "button" }, "More results");
        more.onclick = async () => {
          const next = await page(from + PAGE);
          more.after(...next);
          next[0].focus();
          more.remove();
        };
        return [...(await rows(found.slice(from, from + PAGE), query, typed)), ...(found[from + PAGE] ? [more] : [])];
      };
      if (asked === box.value) shown = found.length ? await page(0) : [make("p", {}, "Nothing matches.")];
    } catch {
      const why = root.protocol === "file:" ? "Search needs a web server. Run: knowledge site --serve" : "The search could not be loaded. Reload the page.";
      shown = [make("p", {}, why)];
    }
    if (asked !== box.value) return;
    panel.replaceChildren(...shown);
    panel.dataset.query = asked;
    panel.hidden = !typed;
    panel.scrollTop = 0;
  }

  let timer;
  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, 120);
  };
  box.onfocus = () => {
    library().catch(() => {}); // `search` says why.
    panel.hidden = !panel.dataset.query;
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (panel.dataset.query !== box.value) await search();
    panel.querySelector("a")?.click();
  };
  form.onkeydown = (event) => {
    event.stopPropagation(); // The theme has keys of its own.
    const stops = [box, ...panel.querySelectorAll("a, button")], step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(document.activeElement) + step]?.focus();
    if (event.key === "Escape") close();
    if (step) event.preventDefault();
  };
  function close() {
    panel.hidden = true;
    if (form.contains(document.activeElement)) document.activeElement.blur();
  }
  addEventListener("click", (event) => event.target !== box && !event.target.matches(".kl-results button") && close());
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, textarea")) return;
    event.preventDefault();
    box.select();
  });
}
