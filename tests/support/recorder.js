// Recordings, made with real clicks.

import { until } from "./basics.js";
import { wrappedBrowser } from "./browser.js";
import { AllowWindow, answered } from "./pages.js";
import { Person } from "./person.js";
import { TeachWindow } from "./teach.js";

const EXPOSE = "globalThis.startRecording = startRecording;";

/** Its copy of the extension can be told to record, so that a test sees the capture unstripped. */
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

/** The same through `wield record` and its window. Gives the command's result. */
export async function recordByCommand(wield, browser, url, task) {
  const recording = wield.cli("record", url, "--json");
  const window = await TeachWindow.of(browser);
  let person;
  try {
    const start = () => window.consent("Start recording");
    person = await Person.atRecorded(browser, new URL(url).origin, start);
    await task(person);
    await person.answerSign("Done");
    const { stdout, stderr } = await recording;
    return { ...JSON.parse(stdout), printed: stdout + stderr };
  } finally {
    await person?.close();
    await window.close().catch(() => {});
  }
}

/** Presses Allow if `running` asks for it. */
export async function allowingIfAsked(browser, running) {
  let isOver = false;
  const result = running.finally(() => (isOver = true));
  const isAsking = async () => (await AllowWindow.all(browser)).length > 0;
  await until("the run", async () => isOver || isAsking(), 100_000);
  return isOver ? result : answered(browser, result);
}
