// Learns what the site sent for this page. It never asks the site again, since even a GET may write.

globalThis.wieldSource = {
  /** The page as it is now, which its scripts may have changed. */
  snapshot() {
    const type = document.contentType;
    const root = document.documentElement;
    if (!root || !/^text\/|json|xml|javascript/.test(type)) return undefined;
    if (type === "text/html") return (document.doctype ? "<!DOCTYPE html>" : "") + root.outerHTML;
    // The browser shows text and JSON in a page of its own making, and bare XML in another.
    if (!(document instanceof XMLDocument)) return root.querySelector("pre")?.textContent ?? "";
    const source = document.getElementById("webkit-xml-viewer-source-xml") ?? document;
    return [...source.childNodes]
      .map((node) => new XMLSerializer().serializeToString(node))
      .join("");
  },

  /** The answer itself, if the browser's cache has it. */
  async cached() {
    try {
      // A service worker might pass the request on to the site.
      if (navigator.serviceWorker?.controller) return undefined;
      const [{ name: url }] = performance.getEntriesByType("navigation");
      const response = await fetch(`${url.split("#")[0]}#wield-cache`, {
        cache: "only-if-cached",
        mode: "same-origin",
        redirect: "error",
      });
      const type = response.headers.get("content-type") ?? "";
      if (type.includes("html") !== document.contentType.includes("html")) return undefined;
      const charset = type.includes("json") ? "utf-8" : document.characterSet;
      const text = new TextDecoder(charset).decode(await response.arrayBuffer());
      return { text, date: response.headers.get("date") };
    } catch {
      return undefined;
    }
  },
};
