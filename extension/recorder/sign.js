// The sign that says that this tab is recorded. The page cannot reach into it.

globalThis.wieldShowSign = (words, tell, signal) => {
  const STYLE = `
    :host { all: initial !important; display: contents !important; }
    div {
      inset: auto 0 16px; margin: 0 auto; padding: 8px 8px 8px 16px; max-width: calc(100vw - 48px);
      display: flex; flex-wrap: wrap; align-items: center; gap: 8px;
      font: 600 14px/1.45 system-ui, sans-serif; direction: ltr; color: #fff; background: #18211e;
      border: 2px solid #ff6b5e; border-radius: 12px; box-shadow: 0 4px 16px #0006;
    }
    div.up { inset: 16px 0 auto; }
    span { margin-right: 8px; }
    span::before { content: "●" / ""; margin-right: 8px; color: #ff6b5e; }
    button {
      padding: 6px 14px; font: inherit; color: inherit; background: none; cursor: pointer;
      border: 1px solid #a3b0ab; border-radius: 8px;
    }
    button:first-of-type { color: #18211e; background: #7fd1bb; border-color: #7fd1bb; }
    button:last-of-type { padding: 6px 8px; border-color: transparent; }
    button:disabled { opacity: 0.5; cursor: default; }
    :focus-visible { outline: 2px solid #fff; outline-offset: 2px; }
    @media print { div { display: none; } }`;

  /**
   * With its namespace, since the page may be XML.
   * @param {string} tag
   * @param {object} [properties]
   */
  const make = (tag, properties) =>
    Object.assign(document.createElementNS("http://www.w3.org/1999/xhtml", tag), properties);

  /**
   * @param {object} properties
   * @param {() => void} act
   */
  function button(properties, act) {
    const made = make("button", properties);
    made.addEventListener("click", (event) => event.isTrusted && act());
    return made;
  }

  const sign = make("div", { popover: "manual", role: "region", ariaLabel: "Wield" });
  const text = make("span", { role: "status", textContent: words.recording });
  const done = button({ textContent: words.done }, () => {
    text.textContent = words.finishing;
    done.toggleAttribute("disabled", true);
    tell({ type: "done" });
  });
  sign.lang = words.language;
  sign.append(
    text,
    done,
    button({ textContent: words.cancel }, () => tell({ type: "cancel" })),
    button({ textContent: "↕", ariaLabel: words.move, title: words.move }, () =>
      sign.classList.toggle("up"),
    ),
  );
  // A click leaves the focus in the page's field, and sets off none of the page's menus.
  sign.addEventListener("mousedown", (event) => event.preventDefault());
  for (const type of ["pointerdown", "mousedown", "mouseup", "click", "keydown"]) {
    sign.addEventListener(type, (event) => event.stopPropagation());
  }

  const host = make("wield-sign");
  const root = host.attachShadow({ mode: "closed" });
  // Unlike a <style>, this is not subject to the page's content security policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  root.append(sign);

  // The page may remove it, and nothing outside a modal dialog can be clicked.
  function keepUp() {
    const modal = [...document.querySelectorAll("dialog:modal")].at(-1);
    const parent = modal ?? document.documentElement;
    if (host.parentNode !== parent) parent?.append(host);
    if (host.isConnected && !sign.matches(":popover-open")) sign.showPopover();
  }
  keepUp();
  const timer = setInterval(keepUp, 250);
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    host.remove();
  });
};
