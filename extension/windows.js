// The windows in which the extension asks the person.

const LEAST_HEIGHT = 420;

/**
 * Gives the window's id.
 * @param {string} url
 * @param {{ width: number, height: number }} size
 */
export async function openWindow(url, size) {
  /** @type {chrome.windows.CreateData} */
  const anywhere = { url, type: "popup", focused: true, ...size };
  const overTheBrowser = async () => {
    const { left = 0, top = 0, width = 0, height = 0 } = await chrome.windows.getLastFocused();
    return chrome.windows.create({
      ...anywhere,
      left: left + Math.round((width - size.width) / 2),
      top: top + 60,
      // On a small screen, the buttons must not end up below its edge.
      height: Math.max(LEAST_HEIGHT, Math.min(size.height, height - 80)),
    });
  };
  return (await overTheBrowser().catch(() => chrome.windows.create(anywhere)))?.id;
}

/** @param {number | undefined} id */
export async function focusWindow(id) {
  if (id !== undefined) await chrome.windows.update(id, { focused: true }).catch(() => {});
}
