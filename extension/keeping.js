// Opens and closes keeper.html, which starts the service worker again if the browser stops it.

/** @type {Promise<void> | undefined} */
let started;

export function keeperStarted() {
  started ??= chrome.offscreen
    .createDocument({
      url: "keeper.html",
      reasons: ["WORKERS"],
      justification: "Starts the service worker again if the browser stops it.",
    })
    .catch(() => {}); // It is open already.
  return started;
}

/** Lets the service worker sleep until the person does something. */
export async function stopKeeper() {
  await started;
  started = undefined;
  await chrome.offscreen.closeDocument().catch(() => {}); // It is closed already.
}
