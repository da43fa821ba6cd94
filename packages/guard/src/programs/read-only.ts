import type { Table } from "../call.ts";

/** Programs that write no file, whatever they are given, and whose output is not modelled. */
export const READ_ONLY = `
  alias apropos arch b2sum base32 bat batcat bc cal cksum clear cloc cmp col column comm cut date df diff diff3 dig dirs disown du
  expand expr factor file fmt fold free getconf getent getopts groups hash help hexdump host hostname id jobs join jq
  kill less locale logname lscpu lsof man md5 md5sum more netstat nl nm nproc nslookup numfmt objdump od paste pgrep
  pidof ping pr printenv ps pstree readelf rev seq sha1sum sha224sum sha256sum sha384sum sha512sum shasum shellcheck sleep
  ss stat strings sum sw_vers sync tac tail times tokei tput tr tsort tty type ulimit umask unalias uname unexpand uptime
  users vmstat w wait wc whatis whereis which who whoami xzcat bzcat yes zcat zgrep zipinfo`;

/** Programs that only read when this is their first argument. */
export const READ_ONLY_SUBCOMMANDS: Table<string> = {
  "npm pnpm yarn": "-v ls list view show info why explain outdated root prefix bin whoami ping search help",
  "node bun ruby perl": "-v",
  "python python3": "-V",
  "pip pip3": "list show freeze check",
  go: "version doc",
  "docker podman": "ps images logs inspect version info pull push port top stats",
  kubectl: "get describe logs version",
  unzip: "-l -p -t",
};
