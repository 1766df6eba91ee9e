# shellcheck shell=bash
# Finds or installs llama-server, and runs one on loopback. Source ollama.sh first.

LLAMA_BIN=
LLAMA_PID=
LLAMA_URL=

# Sets LLAMA_BIN.
find_llama() {
  local prefix=$MUNSHI_CACHE/llama
  LLAMA_BIN=$(command -v llama-server) || LLAMA_BIN=$prefix/bin/llama-server
  [[ -x $LLAMA_BIN ]] && return 0
  say "Installing llama.cpp from conda-forge into $prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge 'llama.cpp=9222=cpu*' >&2
}

# start_llama WEIGHTS NAME KEY: sets LLAMA_URL and LLAMA_PID. Call stop_llama from an EXIT trap.
start_llama() {
  local log=$MUNSHI_CACHE/llama.log port=$((20000 + RANDOM % 10000)) _
  LLAMA_URL=http://127.0.0.1:$port
  "$LLAMA_BIN" --model "$1" --alias "$2" --api-key "$3" --host 127.0.0.1 --port "$port" --ctx-size 4096 --parallel 1 \
    >"$log" 2>&1 &
  LLAMA_PID=$!
  # Our own server's log is the proof that it holds the port: something else may answer there.
  for _ in $(seq 480); do
    kill -0 "$LLAMA_PID" 2>/dev/null || break
    grep -qi "listening on $LLAMA_URL" "$log" && local_curl "$LLAMA_URL/health" >/dev/null && return 0
    sleep 0.25
  done
  say "llama-server did not start; its log is $log"
  return 1
}

stop_llama() {
  stop_child "$LLAMA_PID"
  LLAMA_PID=
}
