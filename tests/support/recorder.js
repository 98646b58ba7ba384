// The recorder by itself, so that a test sees the capture before the bridge strips it.

import { wrappedBrowser } from "./browser.js";
import { Person } from "./person.js";

const EXPOSE = "globalThis.startRecording = startRecording;";

/** A browser whose copy of the extension lets the DevTools protocol start a recording. */
export function browserWithRecorder(wield, options) {
  const first = `echo '${EXPOSE}' >> "$WIELD_HOME/extension/recorder/session.js"`;
  return wield.browser({
    ...options,
    env: { ...options?.env, ...wrappedBrowser(wield, { first }) },
  });
}

export function start(browser, where) {
  const started = `startRecording(${JSON.stringify(where)})`;
  return browser.inExtension(`${started}.then((one) => void (globalThis.recording = one))`);
}

export const outcome = (browser) => browser.inExtension("recording.finished");

/** Records what `task` does in a new tab at `url`, up to a click on Done. */
export async function record(browser, url, task) {
  const person = await Person.atRecorded(browser, new URL(url).origin, () =>
    start(browser, { url }),
  );
  try {
    await task(person);
    await person.answerSign("Done");
    return await outcome(browser);
  } finally {
    await person.close();
  }
}
