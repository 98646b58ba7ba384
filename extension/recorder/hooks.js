// Runs in the page's own world, before its scripts, and reports the bodies of `fetch` and XHR, which
// `webRequest` does not show. The page can imitate it, so nothing that it says is taken on trust.

(() => {
  /** @typedef {import("./messages.js").FromHooks} FromHooks */

  const MOST_BYTES = 5 << 20;
  const TEXT = /^$|^text\/(?!event-stream)|json|xml|javascript|graphql|form-|csv|yaml/i;

  // The page may replace any of these later.
  const { CustomEvent, Request, Response, TextDecoder, URL } = window;
  const { apply } = Reflect;
  const dispatch = window.dispatchEvent.bind(window);
  const listen = EventTarget.prototype.addEventListener;

  let isOn = true;
  let count = 0;
  /** @type {(() => void)[]} */
  const undo = [];

  /** @param {FromHooks} detail */
  const report = (detail) => isOn && dispatch(new CustomEvent("wield-recorder", { detail }));

  /**
   * A proxy has the name, length and native look of what it stands for.
   * @param {any} owner
   * @param {string} name
   * @param {(original: Function, self: any, args: any[]) => unknown} hooked
   */
  function hook(owner, name, hooked) {
    const original = owner[name];
    const proxy = new Proxy(original, { apply: (...call) => (isOn ? hooked : apply)(...call) });
    owner[name] = proxy;
    undo.push(() => owner[name] === proxy && (owner[name] = original));
  }

  /** @param {Request | Response} message */
  const typeOf = (message) => message.headers.get("content-type") ?? "";

  /**
   * Gives nothing for what is binary, too large or broken off.
   * @param {() => Request | Response} copy
   * @param {string} type
   */
  async function textOf(copy, type) {
    if (!TEXT.test(type)) return undefined;
    let reader;
    try {
      const decoder = new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]);
      reader = copy().body?.getReader();
      let [text, size] = ["", 0];
      for (let chunk; (chunk = (await reader?.read())?.value);) {
        if ((size += chunk.length) > MOST_BYTES || !isOn) return undefined;
        text += decoder.decode(chunk, { stream: true });
      }
      return text + decoder.decode();
    } catch {
      return undefined;
    } finally {
      reader?.cancel().catch(() => {});
    }
  }

  /**
   * What needs no reading is reported at once, since the page may be about to leave.
   * @param {number} id
   * @param {unknown} body
   * @param {() => Promise<string | undefined>} read
   */
  function reportBody(id, body, read) {
    if (typeof body === "string" || body instanceof URLSearchParams) {
      report({ type: "body", id, text: String(body) });
    } else if (body instanceof FormData) {
      /** @type {import("./messages.js").Field[]} */
      const fields = [];
      body.forEach((value, name) =>
        fields.push(typeof value === "string" ? [name, value] : [name, "", value.name]),
      );
      report({ type: "body", id, fields });
    } else {
      read().then((text) => report({ type: "body", id, text }));
    }
  }

  hook(window, "fetch", async (fetch, self, args) => {
    // As `fetch` itself begins, with the same errors.
    /** @type {Request} */
    const request = Reflect.construct(Request, args);
    const id = ++count;
    report({ type: "sent", id, method: request.method, url: request.url });
    if (!/^(GET|HEAD)$/.test(request.method)) {
      reportBody(id, args[1]?.body, () => textOf(() => request.clone(), typeOf(request)));
    }
    try {
      /** @type {Response} */
      const response = await apply(fetch, self, [request]);
      const type = response.type.startsWith("opaque") ? "unreadable" : typeOf(response);
      textOf(() => response.clone(), type).then((text) => report({ type: "answered", id, text }));
      return response;
    } catch (error) {
      report({ type: "failed", id });
      throw error;
    }
  });

  /** @type {WeakMap<XMLHttpRequest, { method: string, url: string, id?: number }>} */
  const opened = new WeakMap();

  /** @param {XMLHttpRequest} xhr */
  function reportEnd(xhr) {
    const id = opened.get(xhr)?.id;
    if (!id || xhr.readyState !== 4) return;
    opened.delete(xhr);
    if (xhr.status === 0) return void report({ type: "failed", id });
    const { response, responseType } = xhr;
    const type = xhr.getResponseHeader("content-type") ?? "";
    /** @param {string} [text] */
    const answered = (text) => report({ type: "answered", id, text });
    if (responseType === "json") answered(response === null ? undefined : JSON.stringify(response));
    else if (typeof response === "string" || !response) answered(response ?? undefined);
    else if (responseType !== "document") textOf(() => new Response(response), type).then(answered);
    else if (response.contentType === "text/html") answered(response.documentElement.outerHTML);
    else answered(new XMLSerializer().serializeToString(response));
  }

  /** @this {XMLHttpRequest} */
  function onStateChange() {
    if (isOn) reportEnd(this);
  }

  hook(XMLHttpRequest.prototype, "open", (open, xhr, args) => {
    // The page's own listener may come first, and use the object again.
    reportEnd(xhr);
    const result = apply(open, xhr, args);
    const url = URL.parse(args[1], document.baseURI)?.href ?? "";
    opened.set(xhr, { method: String(args[0]).toUpperCase(), url });
    apply(listen, xhr, ["readystatechange", onStateChange]);
    return result;
  });

  hook(XMLHttpRequest.prototype, "send", (send, xhr, args) => {
    const request = opened.get(xhr);
    if (request && !request.id) {
      const [id, body] = [(request.id = ++count), args[0]];
      report({ type: "sent", id, method: request.method, url: request.url });
      // `webRequest` shows bytes and documents.
      reportBody(id, body, async () =>
        body instanceof Blob ? textOf(() => new Response(body), body.type) : undefined,
      );
    }
    return apply(send, xhr, args);
  });

  function stop() {
    isOn = false;
    for (const restore of undo) restore();
  }
  window.addEventListener("wield-recorder-off", stop, { once: true });
})();
