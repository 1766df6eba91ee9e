# shellcheck shell=bash
# Finds or installs Ollama, runs a private server on loopback, and imports small models into it.
# A function that fails says why on stderr and returns 1, so that its caller can fall back.

MUNSHI_CACHE=${MUNSHI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/munshi}
OLLAMA_BIN=
OLLAMA_PID=
OLLAMA_URL=

say() { printf '%s\n' "$*" >&2; }

# Proxies are for downloads. Nothing sent to the local server may pass through one.
local_curl() { curl --noproxy '*' --silent --fail --max-time 5 "$@"; }

# Sets OLLAMA_BIN.
find_ollama() {
  local prefix=$MUNSHI_CACHE/ollama installer spec=ollama
  OLLAMA_BIN=$(command -v ollama) && return 0
  OLLAMA_BIN=$prefix/bin/ollama
  [[ -x $OLLAMA_BIN ]] && return 0

  if [[ $(uname) == Darwin ]] && command -v brew >/dev/null; then
    install_with_brew && return 0
  fi
  # Left to choose, the solver may pick a CUDA build of several gigabytes.
  [[ $(uname) == Linux ]] && spec='ollama=0.24.0=cpu*'
  for installer in micromamba mamba conda; do
    command -v "$installer" >/dev/null || continue
    say "Installing Ollama from conda-forge into $prefix"
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$spec" >&2 &&
      return 0
  done
  if command -v brew >/dev/null; then
    install_with_brew && return 0
  fi
  say "Ollama is not installed, and none of Homebrew, micromamba, mamba or conda could install it."
  say "Install it from https://ollama.com/download and run this again."
  return 1
}

install_with_brew() {
  say "Installing Ollama with Homebrew"
  brew install ollama >&2 && OLLAMA_BIN=$(command -v ollama)
}

# start_ollama MODELS_DIR: sets OLLAMA_URL and OLLAMA_PID. Call stop_ollama from an EXIT trap.
start_ollama() {
  local log=$MUNSHI_CACHE/ollama.log port _
  mkdir -p "$1" "$MUNSHI_CACHE" || return 1
  for _ in 1 2 3; do
    port=${MUNSHI_OLLAMA_PORT:-$((20000 + RANDOM % 10000))}
    OLLAMA_URL=http://127.0.0.1:$port
    OLLAMA_HOST=127.0.0.1:$port OLLAMA_MODELS=$1 OLLAMA_NO_CLOUD=1 OLLAMA_NOPRUNE=1 \
      "$OLLAMA_BIN" serve >"$log" 2>&1 &
    OLLAMA_PID=$!
    await_ollama "$log" && return 0
    stop_ollama
  done
  say "Ollama did not start; its log is $log"
  return 1
}

# Our own server's log is the proof that it holds the port: something else may answer there.
await_ollama() {
  local _
  for _ in $(seq 120); do
    kill -0 "$OLLAMA_PID" 2>/dev/null || return 1
    grep -q 'Listening on' "$1" && local_curl "$OLLAMA_URL/api/version" >/dev/null && return 0
    sleep 0.25
  done
  return 1
}

# stop_child PID: ends a server that this shell started. An empty PID means that none was.
stop_child() {
  [[ -n $1 ]] || return 0
  kill "$1" 2>/dev/null || true
  wait "$1" 2>/dev/null || true
}

stop_ollama() {
  stop_child "$OLLAMA_PID"
  OLLAMA_PID=
}

has_model() { OLLAMA_HOST=$OLLAMA_URL "$OLLAMA_BIN" show "$1" >/dev/null 2>&1; }

# download REPOSITORY FOLDER FILE...
download() {
  local repo=$1 folder=$2 file
  shift 2
  say "Downloading $repo from Hugging Face"
  for file in "$@"; do
    [[ -f $folder/$file ]] && continue
    if ! curl --silent --show-error --fail --location --retry 2 --connect-timeout 30 --create-dirs \
      --output "$folder/$file.part" "${HF_ENDPOINT:-https://huggingface.co}/$repo/resolve/main/$file"; then
      say "Could not download $file of $repo."
      return 1
    fi
    mv "$folder/$file.part" "$folder/$file"
  done
}

# import_minilm NAME: all-MiniLM-L6-v2, for embeddings. `ollama create` leaves out the file in a subfolder, so this
# goes through the API.
import_minilm() {
  local folder=$MUNSHI_CACHE/downloads/minilm file digest listed=
  local files=(config.json tokenizer.json tokenizer_config.json special_tokens_map.json modules.json
    1_Pooling/config.json model.safetensors)
  has_model "$1" && return 0
  download sentence-transformers/all-MiniLM-L6-v2 "$folder" "${files[@]}" || return 1
  for file in "${files[@]}"; do
    digest=sha256:$(shasum -a 256 "$folder/$file" | cut -d ' ' -f 1)
    local_curl --head "$OLLAMA_URL/api/blobs/$digest" >/dev/null ||
      local_curl --max-time 120 -X POST -T "$folder/$file" "$OLLAMA_URL/api/blobs/$digest" || return 1
    listed+="${listed:+,}\"$file\":\"$digest\""
  done
  local_curl --max-time 300 "$OLLAMA_URL/api/create" -d "{\"model\":\"$1\",\"stream\":false,\"files\":{$listed}}" \
    >/dev/null && rm -r "$folder"
}

# import_smollm2 SIZE NAME QUANTISATION, such as: 1.7B smollm2-starter:1.7b q4_K_M
import_smollm2() {
  local repo=HuggingFaceTB/SmolLM2-$1-Instruct folder=$MUNSHI_CACHE/downloads/$1
  has_model "$2" && return 0
  download "$repo" "$folder" config.json generation_config.json tokenizer.json tokenizer_config.json \
    special_tokens_map.json model.safetensors || return 1
  cat >"$folder/Modelfile" <<'MODELFILE'
FROM .
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
MODELFILE
  create_from "$folder" "$2" -q "$3"
}

# import_smollm3 NAME: SmolLM3-3B, ready-made if that can be had, and otherwise from its publisher's weights.
import_smollm3() {
  local folder=$MUNSHI_CACHE/downloads/smollm3 file=SmolLM3-Q4_K_M.gguf
  has_model "$1" && return 0
  if ! download ggml-org/SmolLM3-3B-GGUF "$folder" "$file"; then
    file=converted.gguf
    download HuggingFaceTB/SmolLM3-3B "$folder" config.json tokenizer.json model-0000{1,2}-of-00002.safetensors &&
      convert_weights "$folder" "$folder/$file" || return 1
  fi
  # An empty thought after the assistant's opening is how this model is told not to think aloud.
  cat >"$folder/Modelfile" <<MODELFILE
FROM ./$file
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
<think>

</think>
"""
PARAMETER stop <|im_end|>
MODELFILE
  create_from "$folder" "$1"
}

# convert_weights FOLDER FILE
convert_weights() {
  local tools=$MUNSHI_CACHE/converter
  say "Converting its weights, which takes a minute or two"
  python3 -m venv "$tools" &&
    "$tools/bin/pip" install --quiet --disable-pip-version-check gguf==0.19.0 safetensors==0.8.0 ml_dtypes==0.7.0 &&
    "$tools/bin/python" "$(dirname "${BASH_SOURCE[0]}")/convert_weights.py" "$1" "$2" && return 0
  say "The weights could not be converted. That needs Python 3.11 or later, with venv."
  return 1
}

# create_from FOLDER NAME [FLAG...]: imports the model that FOLDER's Modelfile describes, and then deletes FOLDER.
create_from() {
  local folder=$1 name=$2
  shift 2
  say "Importing it as $name, which can take a few minutes"
  if ! (cd "$folder" && OLLAMA_HOST=$OLLAMA_URL "$OLLAMA_BIN" create "$name" "$@" -f Modelfile) \
    >"$MUNSHI_CACHE/import.log" 2>&1; then
    say "Ollama could not import $name; see $MUNSHI_CACHE/import.log"
    return 1
  fi
  rm -r "$folder"
}

# add_tools SMOLLM2_MODEL NAME: the same weights, with a template through which Ollama can offer them tools.
add_tools() {
  local modelfile=$MUNSHI_CACHE/tools.Modelfile
  has_model "$2" && return 0
  echo "FROM $1" >"$modelfile"
  cat >>"$modelfile" <<'MODELFILE'
TEMPLATE """<|im_start|>system
{{ .System }}{{ if .Tools }}
You have these tools: {{ json .Tools }}
To call one, reply only with <tool_call>{"name": "its name", "arguments": {"argument": "value"}}</tool_call>{{ end }}<|im_end|>
{{ range .Messages }}{{ if ne .Role "system" }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""
MODELFILE
  OLLAMA_HOST=$OLLAMA_URL "$OLLAMA_BIN" create "$2" -f "$modelfile" >"$MUNSHI_CACHE/import.log" 2>&1 && return 0
  say "Ollama could not add tools to $1; see $MUNSHI_CACHE/import.log"
  return 1
}
