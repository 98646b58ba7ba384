import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import net from "node:net";
import path from "node:path";
import { createInterface } from "node:readline";
import { until } from "./basics.js";

export const PROTOCOL = 5;

/** JSON lines on a stream. */
export class Lines {
  received = [];

  constructor(input, output = input) {
    this.output = output;
    for (const stream of [input, output]) stream.on("error", () => {});
    const reader = createInterface({ input }).on("error", () => {});
    reader.on("line", (line) => this.received.push(JSON.parse(line)));
  }

  send(...messages) {
    for (const message of messages) this.output.write(`${JSON.stringify(message)}\n`);
  }

  /** Takes the first message that fits, waiting for it if need be. */
  async take(fits) {
    const message = await until(`a message that fits ${fits}`, () => this.received.find(fits));
    this.received.splice(this.received.indexOf(message), 1);
    return message;
  }
}

export function bridgeSocket(wield) {
  const folder = path.join(wield.home, "run");
  return path.join(folder, readdirSync(folder).sort().at(-1));
}

export async function connectToBridge(wield) {
  const socket = net.connect(bridgeSocket(wield));
  await once(socket, "connect");
  wield.onClose(() => socket.destroy());
  return new Lines(socket);
}

/**
 * Stands where the bridge would, and keeps the jobs it was given. It says that every run worked,
 * unless `answer` gives another message for it.
 */
export async function fakeBridge(wield, protocol = PROTOCOL, answer, { name, beforeHello } = {}) {
  const jobs = [];
  const server = net.createServer(async (socket) => {
    wield.onClose(() => socket.destroy());
    const lines = new Lines(socket);
    lines.received.push = async ({ id, job }) => {
      if (!job) return;
      jobs.push(job);
      const ran = { type: "ran", result: { output: "ran", truncated: false } };
      lines.send({ id, ...((await answer?.(job)) ?? ran) });
    };
    await beforeHello?.();
    lines.send({ type: "hello", protocol, profile: name ?? "fake00" });
  });
  mkdirSync(path.join(wield.home, "run"), { recursive: true });
  await once(server.listen(path.join(wield.home, `run/${name ?? 0}.sock`)), "listening");
  wield.onClose(() => server.close());
  return jobs;
}
