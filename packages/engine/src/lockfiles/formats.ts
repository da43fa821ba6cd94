import * as v from "valibot";

// A package manager starts from one lockfile, and the versions that are wanted may be spread over several. So each
// format is read as entries, which are joined into one draft. A draft may hold too much, and need not be tidy:
// the package manager drops what no manifest asks for, and writes the file itself.

/** A lockfile's packages and settings. Two versions of the file have the same key for the same thing. */
export type Entries = Map<string, unknown>;

export interface Format {
  /** Throws if the text is not of this format. */
  read(text: string): Entries;
  /** `sources` are the lockfiles that the entries came from. */
  write(entries: Entries, sources: readonly string[], manifests: Manifests): string;
  /** False for an entry that the manifests rule out. */
  fits?(key: string, entry: unknown, manifests: Manifests): boolean;
}

type Table = Record<string, unknown>;

/** Each package.json of the resulting tree, by its folder from the lockfile's. */
export type Manifests = ReadonlyMap<string, unknown>;

const TableSchema = v.record(v.string(), v.unknown());
const tableIn = (value: unknown): Table => (v.is(TableSchema, value) && !Array.isArray(value) ? value : {});

/** The ranges that a package or a workspace asks for, by name. */
function needsOf(manifest: unknown): Table {
  const { dependencies, devDependencies, optionalDependencies } = tableIn(manifest);
  return { ...tableIn(devDependencies), ...tableIn(dependencies), ...tableIn(optionalDependencies) };
}

/** Splits each section to the depth given: with `{ a: 1 }`, `{ a: { b: X } }` has the entry `["a","b"]`. */
function flatten(document: unknown, depths: Record<string, number>): Entries {
  const walk = (path: string[], value: unknown): [string, unknown][] => {
    const children = path.length > (depths[path[0] ?? ""] ?? 0) ? [] : Object.entries(tableIn(value));
    if (children.length === 0) return [[JSON.stringify(path), value]];
    return children.flatMap(([name, child]) => walk([...path, name], child));
  };
  return new Map(Object.entries(v.parse(TableSchema, document)).flatMap(([name, value]) => walk([name], value)));
}

function unflatten(entries: Entries): Table {
  const document: Table = {};
  for (const [key, value] of entries) {
    const path: string[] = JSON.parse(key);
    let table = document;
    for (const name of path.slice(0, -1)) table = table[name] = tableIn(table[name]);
    table[path.at(-1) ?? ""] ??= structuredClone(value);
  }
  return document;
}

/** How npm and Bun describe a `node_modules`, in which a package finds another by looking upwards. */
interface Layout {
  parse(text: string): Table;
  depths: Record<string, number>;
  /** A package's place: its workspace, which is empty for the root, and then the packages that lead to it. */
  placeOf(key: string, packages: Table): string[];
  keyOf(place: string[]): string;
  describe(entry: unknown): Table;
  finish?(document: Table): Table;
}

function nodeModules(layout: Layout): Format {
  return {
    // A package goes together with those that are nested in it.
    read(text) {
      const document = layout.parse(text);
      const packages = tableIn(document.packages);
      const groups = Map.groupBy(Object.entries(packages), ([key]) =>
        layout.keyOf(layout.placeOf(key, packages).slice(0, 2)),
      );
      const grouped = Object.fromEntries([...groups].map(([key, group]) => [key, Object.fromEntries(group)]));
      return flatten({ ...document, packages: grouped }, { ...layout.depths, packages: 1 });
    },
    fits(key, entry, manifests) {
      const [section, place = "", , name]: string[] = JSON.parse(key);
      if (section === "workspaces") return !name || entry === needsOf(manifests.get(place))[name];
      const [workspace = "", top] = section === "packages" ? layout.placeOf(place, {}) : [];
      const { version } = layout.describe(tableIn(entry)[place]);
      const own = needsOf(manifests.get(workspace))[top ?? ""];
      const ranges = own ? [own] : [...manifests.values()].flatMap((manifest) => needsOf(manifest)[top ?? ""] ?? []);
      return ranges.length === 0 || ranges.some((range) => Bun.semver.satisfies(`${version}`, `${range}`));
    },
    write(entries, sources, manifests) {
      const document = unflatten(entries);
      const packages: Table = Object.assign({}, ...Object.values(tableIn(document.packages)));
      const atHand = sources.map((text) => tableIn(layout.parse(text).packages));
      nestDisplaced(layout, packages, atHand, manifests);
      const draft = { ...document, packages };
      return `${JSON.stringify(layout.finish?.(draft) ?? draft, null, /^[ \t]+/m.exec(sources[0] ?? "")?.[0])}\n`;
    },
  };
}

/** Packages that need each other in alternating versions would otherwise be nested without end. */
const MOST_NESTED = 16;

/** If one lockfile has `left@1` at the top and another has `left@2`, only one can stay. The other is put under those that need it. */
function nestDisplaced(
  { placeOf, keyOf, describe }: Layout,
  packages: Table,
  atHand: Table[],
  manifests: Manifests,
): void {
  const known = Map.groupBy(
    atHand.flatMap((source) => Object.entries(source).map(([key, entry]) => ({ place: placeOf(key, source), entry }))),
    ({ place }) => place.at(-1),
  );
  const places = Object.keys(packages).map((key) => placeOf(key, packages));
  for (const place of places) {
    // Npm knows a workspace by its folder, and Bun by its name.
    const isThere = ([folder, manifest]: [string, unknown]) => [folder, tableIn(manifest).name].includes(place[0]);
    const workspace = place.length === 1 ? [...manifests].find(isThere) : undefined;
    const needs = needsOf(workspace?.[1] ?? describe(packages[keyOf(place)]));
    const above = [...place.map((_, at) => place.slice(0, place.length - at)), [""]];
    for (const [name, range] of Object.entries(needs)) {
      const fits = (entry: unknown): boolean => Bun.semver.satisfies(`${describe(entry).version}`, `${range}`);
      const found = above.map((parent) => packages[keyOf([...parent, name])]).find(Boolean);
      const wanted = found && fits(found) ? undefined : known.get(name)?.find(({ entry }) => fits(entry));
      if (!wanted || keyOf(place) === "" || place.length > MOST_NESTED) continue;
      packages[keyOf([...place, name])] = wanted.entry;
      places.push([...place, name]);
    }
  }
}

export const NPM = nodeModules({
  parse: (text) => JSON.parse(text),
  depths: { dependencies: 1 },
  placeOf: (key) => key.split(/(?:^|\/)node_modules\//),
  keyOf: (place) => place.join("/node_modules/").replace(/^\//, ""),
  describe: tableIn,
  // Npm looks for packages to drop only if the root's entry differs from package.json.
  finish: (document) =>
    document.lockfileVersion === 1
      ? { ...document, packages: undefined }
      : { ...document, packages: { ...tableIn(document.packages), "": { dependencies: { "-": "*" } } } },
});

export const BUN = nodeModules({
  parse: (text) => v.parse(TableSchema, Bun.JSONC.parse(text)),
  depths: { workspaces: 3 },
  placeOf(key, packages) {
    const names = key.match(/(@[^/]+\/)?[^/]+/g) ?? [];
    return `${packages[names[0] ?? ""]}`.includes("@workspace:") ? [...names] : ["", ...names];
  },
  keyOf: (place) => place.filter(Boolean).join("/"),
  // An entry is `["left@1.0.0", registry, { dependencies }, integrity]`.
  describe(entry) {
    const fields: unknown[] = Array.isArray(entry) ? entry : [];
    return { ...tableIn(fields.find((field) => typeof field === "object")), version: `${fields[0]}`.split("@").pop() };
  },
});

/** From pnpm 11, a first YAML document may lock pnpm itself. */
const LEADING_DOCUMENTS = /^(?:.*\n)?---\n/s;

export const PNPM: Format = {
  read: (text) =>
    flatten(Bun.YAML.parse(text.replace(LEADING_DOCUMENTS, "")), {
      importers: 3,
      catalogs: 2,
      packages: 1,
      snapshots: 1,
      dependencies: 1,
      devDependencies: 1,
    }),
  fits(key, entry, manifests) {
    const [section, folder = "", , name]: string[] = JSON.parse(key);
    const range = name && needsOf(manifests.get(folder === "." ? "" : folder))[name];
    return section !== "importers" || tableIn(entry).specifier === range;
  },
  write: (entries, [first = ""]) => (LEADING_DOCUMENTS.exec(first)?.[0] ?? "") + JSON.stringify(unflatten(entries)),
};

/** A paragraph starts with the ranges that it answers: `"left@^1.0.0", "left@^1.2.0":`. */
export const YARN: Format = {
  read: (text) =>
    new Map(
      text.split(/\n\n+/).flatMap((paragraph): [string, string][] => {
        const [, heading, body] = /^([^#\s].*):\n([\s\S]*)/.exec(paragraph) ?? [];
        if (!heading || heading === "__metadata") return paragraph ? [[heading ?? "#", paragraph]] : [];
        const ranges = heading.replaceAll('"', "").split(", ");
        return ranges.map((range) => [range, `"${range}":\n${body?.trimEnd()}`]);
      }),
    ),
  write: (entries) => `${[...entries.values()].join("\n\n")}\n`,
};

/** TOML with a `[[package]]` table for each package. Those with the same `keyOf` go together, and those with none are left out. */
export function tomlPackages(keyOf: (entry: Table) => string | undefined): Format {
  return {
    read(text) {
      Bun.TOML.parse(text);
      const [start = "", ...rest] = text.split(/^(?=\[\[package\]\]|\[(?!\[?package\.))/m);
      const blocks = rest.filter((block) => block.startsWith("[[package]]"));
      const groups = Map.groupBy(blocks, (block) => {
        const { package: parsed } = tableIn(Bun.TOML.parse(block));
        return keyOf(tableIn(Array.isArray(parsed) && parsed[0]));
      });
      // Poetry leaves the file as it is if the hash of the manifest is right.
      const settings = [start, ...rest.filter((block) => !block.startsWith("[[package]]"))].join("");
      return new Map([
        ["", settings.replace(/^content-hash = .*/m, 'content-hash = ""')],
        ...[...groups].flatMap(([key, group]): [string, string][] => (key ? [[key, group.join("").trimEnd()]] : [])),
      ]);
    },
    write: (entries) => `${[...entries.values()].join("\n\n")}\n`,
  };
}

/** A line is `MODULE VERSION[/go.mod] HASH`. */
export const GO: Format = {
  read: (text) => new Map(Array.from(text.matchAll(/^(\S+ \S+) h\d+:\S+\n/gm), ([line, key = ""]) => [key, line])),
  write(entries) {
    const order = (a: string, b: string): number => {
      const [[moduleA = "", versionA = ""], [moduleB = "", versionB = ""]] = [a.split(" "), b.split(" ")];
      if (moduleA !== moduleB) return moduleA < moduleB ? -1 : 1;
      return Bun.semver.order(versionA.replace(/\/.*/, ""), versionB.replace(/\/.*/, "")) || a.length - b.length;
    };
    return [...entries.keys()]
      .sort(order)
      .map((key) => entries.get(key))
      .join("");
  },
};
