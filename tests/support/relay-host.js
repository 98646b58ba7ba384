// A native messaging host that only relays, as JSON lines, to the socket of a test.

import net from "node:net";
import { createInterface } from "node:readline";

const socket = net.connect(process.argv[2]).on("close", () => process.exit());

createInterface({ input: socket }).on("line", (line) => {
  const length = new Uint32Array([Buffer.byteLength(line)]);
  process.stdout.write(Buffer.concat([Buffer.from(length.buffer), Buffer.from(line)]));
});

let pending = Buffer.alloc(0);
for await (const chunk of process.stdin) {
  pending = Buffer.concat([pending, chunk]);
  while (pending.length >= 4 && pending.length >= 4 + pending.readUInt32LE()) {
    const end = 4 + pending.readUInt32LE();
    socket.write(`${pending.subarray(4, end)}\n`);
    pending = pending.subarray(end);
  }
}
socket.end();
