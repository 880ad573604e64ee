"""The systems under test, each behind the same four methods. A peer runs in an environment of its own."""

import json
import os
from datetime import datetime
from functools import cache
from itertools import count
from pathlib import Path
from zoneinfo import ZoneInfo

os.environ.update(MEM0_TELEMETRY="False", ANONYMIZED_TELEMETRY="False", HF_HUB_DISABLE_TELEMETRY="1")
_MINILM = "Xenova/all-MiniLM-L6-v2"


@cache
def _encoder():
    from nianlun.search.encoder import Encoder, encoder_folder

    return Encoder(encoder_folder())


def _spoken(memory):
    return f"{memory['speaker']}: {memory['text']}" if "speaker" in memory else memory["text"]


class Nianlun:
    package = "nianlun"

    def __init__(self, folder, now):
        import nianlun

        moment = datetime.fromisoformat(now).replace(tzinfo=ZoneInfo("Asia/Shanghai"))
        self._folder, self._chats = folder, count()
        self.vault = nianlun.open(folder / "vault", now=lambda: moment)

    def load(self, memories, wait=True):
        path = self._folder / "memories.jsonl"
        path.write_text("".join(json.dumps(memory) + "\n" for memory in memories), encoding="utf-8")
        self.vault.import_path(path, wait=wait)

    def search(self, query, **options):
        return [hit.ref for hit in self.vault.recall(query, limit=10, **options)]

    def inject(self, message):
        turn = self.vault.chat(f"chat-{next(self._chats)}").context(message)
        return [hit.ref for hit in (*turn.related, *turn.already)]

    def add(self, text):
        self.vault.remember(text)

    def close(self):
        self.vault.close()


class WordsAlone(Nianlun):
    def __init__(self, folder, now):
        os.environ["NIANLUN_ENCODER"] = str(folder / "no-encoder")
        super().__init__(folder, now)


class Peer:
    def inject(self, message):
        """None of them has a gate: whatever a search returns is what a host would inject."""
        return self.search(message)

    def close(self):
        pass


class MemPalace(Peer):
    package = "mempalace"

    def __init__(self, folder, now):
        from mempalace import palace

        self._choose_encoder()
        self._path, self._added = str(folder / "palace"), count()
        self._drawers = palace.get_collection(self._path)

    def _choose_encoder(self):
        from mempalace import embedding

        class Granite(embedding._build_ef_class()):
            def __call__(self, input):
                return list(_encoder().embed(input))

        embedding._build_ef_class = lambda: Granite

    def load(self, memories):
        for start in range(0, len(memories), 1000):
            batch = memories[start : start + 1000]
            metadata = [{"wing": "w", "room": "r", "source_file": memory["ref"]} for memory in batch]
            ids = [memory["ref"] for memory in batch]
            self._drawers.upsert(documents=list(map(_spoken, batch)), ids=ids, metadatas=metadata)

    def search(self, query):
        from mempalace.searcher import search_memories

        return [hit["source_path"] for hit in search_memories(query, self._path, n_results=10)["results"]]

    def add(self, text):
        from mempalace.miner import add_drawer

        add_drawer(self._drawers, "w", "r", text, f"added-{os.getpid()}", next(self._added), "benchmark")


class MemPalaceAsShipped(MemPalace):
    """With its default encoder, all-MiniLM-L6-v2, whose ONNX export is taken from the model hub."""

    def _choose_encoder(self):
        from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2

        ONNXMiniLM_L6_V2.DOWNLOAD_PATH = home = Path.home() / "minilm"
        if not (home / "onnx" / "vocab.txt").exists():
            from huggingface_hub import hf_hub_download

            hf_hub_download(_MINILM, "onnx/model.onnx", local_dir=home)
            for name in ("config", "special_tokens_map", "tokenizer_config", "tokenizer"):
                hf_hub_download(_MINILM, f"{name}.json", local_dir=home / "onnx")
            hf_hub_download(_MINILM, "vocab.txt", local_dir=home / "onnx")


class Mem0(Peer):
    package = "mem0ai"

    def __init__(self, folder, now):
        from fastembed import SparseTextEmbedding
        from mem0 import Memory
        from spacy.lang.en.stop_words import STOP_WORDS

        class Granite:
            def embed(self, text, memory_action=None):
                return self.embed_batch([text])[0]

            def embed_batch(self, texts, memory_action=None):
                return _encoder().embed(texts).tolist()

        # With infer=False and our encoder in place, neither client is ever called.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        store = {"path": str(folder / "qdrant"), "embedding_model_dims": 384, "on_disk": True}
        self._memory = Memory.from_config({
            "llm": unused, "embedder": unused, "history_db_path": str(folder / "history.db"),
            "vector_store": {"provider": "qdrant", "config": store},
        })  # fmt: skip
        self._memory.embedding_model = Granite()
        # Its BM25 would download a stop list. spaCy's, which is installed anyway, stands in.
        self._memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(folder), stopwords=STOP_WORDS
        )

    def load(self, memories):
        for memory in memories:
            self.add(_spoken(memory), memory["ref"])

    def search(self, query):
        found = self._memory.search(query, top_k=10, filters={"user_id": "u"})["results"]
        return [hit["metadata"]["ref"] for hit in found]

    def add(self, text, ref="added"):
        self._memory.add(text, user_id="u", infer=False, metadata={"ref": ref})

    def close(self):
        self._memory.vector_store.client.close()


class Bm25s(Peer):
    """Stems, and pairs of Chinese characters. It cannot add to an index, so it has no `add`."""

    package = "bm25s"
    add = None

    def __init__(self, folder, now):
        import bm25s
        import Stemmer

        stemmer = Stemmer.Stemmer("english")
        pattern = r"(?=([\u4e00-\u9fff]{2}|(?<![a-z0-9])[a-z0-9]{2,}))"
        self._tokens = lambda texts: bm25s.tokenize(
            texts, token_pattern=pattern, stemmer=stemmer, return_ids=False, show_progress=False
        )
        self._path = folder / "bm25s"
        self._index = bm25s.BM25.load(self._path, load_corpus=True) if self._path.exists() else bm25s.BM25()

    def load(self, memories):
        self._index.index(self._tokens(list(map(_spoken, memories))), show_progress=False)
        self._index.corpus = [{"ref": memory["ref"]} for memory in memories]
        self._index.save(self._path, corpus=self._index.corpus)

    def search(self, query):
        found, scores = self._index.retrieve(self._tokens([query]), k=10, show_progress=False)
        return [memory["ref"] for memory, score in zip(found[0], scores[0], strict=True) if score > 0]


SYSTEMS = {
    "nianlun": Nianlun,
    "nianlun-words": WordsAlone,
    "mempalace": MemPalace,
    "mempalace-minilm": MemPalaceAsShipped,
    "mem0": Mem0,
    "bm25s": Bm25s,
}
