// Watches what the person types, picks and clicks, and what the page keeps in its stores.

globalThis.wieldWatchPerson = (tell, signal) => {
  const SECRET_PURPOSE = /password|one-time-code|\bcc-/i;
  const SECRET_FIELDS = "input[type=password], input[autocomplete], select[autocomplete]";

  /** @type {WeakMap<Element, number>} */
  const numbers = new WeakMap();
  /** @type {Set<HTMLElement>} A password stays one when the page reveals it. */
  const secretFields = new Set();
  /** @type {Map<string, string>} */
  const lastTold = new Map();
  let [fieldCount, gestureCount] = [0, 0];

  /**
   * @param {string} key
   * @param {string} value
   */
  const isNews = (key, value) => lastTold.get(key) !== value && !!lastTold.set(key, value);

  /** @param {HTMLElement} field */
  function isSecret(field) {
    const isMasked = field instanceof HTMLInputElement && field.type === "password";
    if (isMasked || SECRET_PURPOSE.test(field.getAttribute("autocomplete") ?? "")) {
      secretFields.add(field);
    }
    return secretFields.has(field);
  }

  /** @param {HTMLElement} field */
  function valueOf(field) {
    if (field instanceof HTMLInputElement) {
      const isUnticked = /^(checkbox|radio)$/.test(field.type) && !field.checked;
      return isUnticked || field.type === "file" ? "" : field.value;
    }
    if (field instanceof HTMLTextAreaElement || field instanceof HTMLSelectElement) {
      return field.value;
    }
    return field.isContentEditable ? field.innerText.trim() : "";
  }

  /** @param {HTMLElement} field */
  function nameOf(field) {
    const names = ["name", "id", "aria-label", "placeholder"].map((one) => field.getAttribute(one));
    const label = /** @type {HTMLInputElement} */ (field).labels?.[0]?.innerText;
    return (names.find(Boolean) ?? label ?? "").trim().slice(0, 200);
  }

  /** @param {HTMLElement} field */
  function tellField(field) {
    if (!numbers.has(field)) numbers.set(field, ++fieldCount);
    const [name, value] = [nameOf(field), valueOf(field)];
    const isRadio = field instanceof HTMLInputElement && field.type === "radio";
    const id = isRadio ? `radio ${name}` : String(numbers.get(field));
    if (!isSecret(field)) return tell({ type: "field", id, name, value, isSecret: false });
    if (!value || !isNews(id, value)) return;
    // It may have been an ordinary field until now.
    tell({ type: "field", id, name, value: "", isSecret: false });
    // Each attempt at a password is kept, but not each keystroke.
    tell({ type: "field", id: `${id} ${gestureCount}`, name, value, isSecret: true });
  }

  /**
   * Finds those that the browser or a password manager filled, too.
   * @param {ParentNode} root
   */
  function findSecretFields(root) {
    for (const field of root.querySelectorAll(SECRET_FIELDS)) {
      isSecret(/** @type {HTMLElement} */ (field));
    }
  }

  /** @returns {Record<import("./capture.js").StoredValue["store"], () => string[][]>} */
  const stores = () => ({
    cookie: () => document.cookie.split("; ").map((pair) => pair.split(/=(.*)/s, 2)),
    local_storage: () => Object.entries(localStorage),
    session_storage: () => Object.entries(sessionStorage),
  });

  function look() {
    findSecretFields(document);
    secretFields.forEach(tellField);
    for (const [name, read] of Object.entries(stores())) {
      const store = /** @type {keyof ReturnType<typeof stores>} */ (name);
      try {
        for (const [key, value] of read()) {
          if (value && isNews(`${store} ${key}`, value))
            tell({ type: "stored", store, key, value });
        }
      } catch {
        // A sandboxed page has no stores.
      }
    }
  }

  function gesture() {
    tell({ type: "gesture" });
    look();
    gestureCount++;
  }

  /**
   * @template {keyof HTMLElementEventMap} Type
   * @param {Type} type
   * @param {(event: HTMLElementEventMap[Type], target: HTMLElement) => void} handle
   */
  function on(type, handle) {
    /** @param {any} event */
    const listener = (event) => {
      const [target] = event.composedPath();
      if (!event.isTrusted || target.localName === "wield-sign") return;
      handle(event, target);
    };
    window.addEventListener(type, listener, { capture: true, signal });
  }

  on("input", (_, field) => tellField(field));
  on("focusin", (_, field) => findSecretFields(/** @type {ParentNode} */ (field.getRootNode())));
  on("click", gesture);
  on("keydown", ({ key }) => key === "Enter" && gesture());
  // `webRequest` gives a posted form's fields, but not their order.
  on("formdata", ({ formData }) => {
    look();
    tell({
      type: "form",
      fields: [...formData].map(([name, value]) =>
        typeof value === "string" ? [name, value] : [name, "", value.name],
      ),
    });
  });
  return look;
};
