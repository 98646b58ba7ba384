// The program by itself, for a person to unpack onto their PATH.

import { fromRepository, writeTarball, writeZip } from "./files.js";
import { licencesOf } from "./licences.js";

/** @param {import("./main.js").Release} release */
export function writeArchives(release) {
  const { version, names } = release.product;
  for (const program of release.programs) {
    const name = `wield-${version}-${program.name}`;
    const files = {
      [program.file]: program.entry,
      "README.md": fromRepository("README.md"),
      ...licencesOf(program),
    };
    if (program.os === "win32") {
      writeZip(release, `${name}.zip`, files);
    } else {
      const others = names.filter((one) => one !== program.file).map((one) => [one, program.file]);
      writeTarball(release, `${name}.tar.gz`, name, files, Object.fromEntries(others));
    }
  }
}
