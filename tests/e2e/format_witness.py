"""Runs in the conda environment `formats`: writes files, and prints what their libraries say.

Usage: format_witness.py JOB, in an empty folder. It prints JSON, by the name of each file.
"""
import json
import sys

import numpy as np

RANDOM = np.random.default_rng(0)


def parquet_extents(path):
    import pyarrow.parquet as pq
    metadata, chunks = pq.read_metadata(path), []
    for group in range(metadata.num_row_groups):
        for column in map(metadata.row_group(group).column, range(metadata.num_columns)):
            start = min(filter(None, (column.dictionary_page_offset, column.data_page_offset)),
                        default=0)
            if column.total_compressed_size:
                chunks.append([start, column.total_compressed_size, column.path_in_schema, group])
    return {"chunks": sorted(chunks), "footer": metadata.serialized_size}


def parquet():
    import pyarrow as pa
    import pyarrow.parquet as pq
    count = 40_000
    table = pa.table({"id": np.arange(count), "fare": RANDOM.random(count),
                      "tip é.x": RANDOM.random(count),
                      "kind": pa.array(RANDOM.choice(["cab", "bus"], count)),
                      "trip": [{"to": [i % 7], "by": None} for i in range(count)]})
    small_pages = {"data_page_size": 4096, "row_group_size": 15_000, "use_dictionary": ["kind"]}
    options = {"usual": {}, "pages": small_pages,
               "indexed": small_pages | {"write_page_index": True},
               "version2": small_pages | {"data_page_version": "2.0", "write_page_checksum": True},
               "bloom": {"bloom_filter_options": {"id": {"ndv": count}}},
               "groups": {"row_group_size": 500}}
    collected = []
    for name, chosen in options.items():
        pq.write_table(table, name, metadata_collector=collected, **chosen)
    pq.write_table(table[:0], "empty")
    collected[0].set_file_path("usual")
    pq.write_metadata(table.schema, "_metadata", metadata_collector=collected[:1])
    wide = pa.table({f"c{i}": RANDOM.random(30) for i in range(400)})
    pq.write_table(wide, "wide", row_group_size=1)
    return {name: parquet_extents(name) for name in [*options, "empty", "wide"]}


def safetensors():
    from safetensors import safe_open
    from safetensors.numpy import save_file
    tensors = {f"layer.{i}.weight": RANDOM.random((256, 256), "f4") for i in range(4)}
    tensors |= {'odd "é"': RANDOM.integers(0, 99, 7, "i2"), "none": np.zeros((0, 2), "f4"),
                "scalar": np.array(RANDOM.random())}
    save_file(tensors, "blob", {"data_offsets": "[1, 2]"})
    with open("blob", "rb") as stored, safe_open("blob", "np") as file:
        contents = stored.read()
        found = {name: file.get_tensor(name).tobytes() for name in file.keys()}
    return {"blob": sorted([contents.index(data), len(data), name]
                           for name, data in found.items() if data)}


def gguf_extents(path):
    from gguf import GGUFReader
    return sorted([int(tensor.data_offset), int(tensor.n_bytes), tensor.name]
                  for tensor in GGUFReader(path).tensors)


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def gguf():
    from gguf import GGML_QUANT_SIZES, GGUFEndian, GGUFWriter
    for name, order in ("little", GGUFEndian.LITTLE), ("big", GGUFEndian.BIG):
        writer = GGUFWriter(name, "llama", endianess=order)
        writer.add_array("tokens", [f"word{i}" for i in range(999)])
        writer.add_array("nested", [[1, 2], [3]])
        if name == "little":
            writer.add_custom_alignment(64)
        writer.add_tensor("output.weight", RANDOM.random((255, 255), "f4"))
        for kind, (_, size) in GGML_QUANT_SIZES.items():
            writer.add_tensor(kind.name, RANDOM.integers(0, 99, (3, size), "u1"), raw_dtype=kind)
        finish(writer)
    return {name: gguf_extents(name) for name in ("little", "big")}


def llama():
    """A model of two layers that llama.cpp can run."""
    from gguf import GGUFWriter
    words = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    writer, width = GGUFWriter("model", "llama"), 128
    for key, value in {"context_length": 64, "embedding_length": width, "block_count": 2,
                       "feed_forward_length": width, "attention.head_count": 4}.items():
        writer.add_uint32(f"llama.{key}", value)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(words)
    writer.add_token_types([2, 3, 3] + [6] * 256)
    shapes = {"output": (len(words), width), "token_embd": (len(words), width),
              "output_norm": width}
    for layer in range(2):
        shapes |= {f"blk.{layer}.{name}_norm": width for name in ("attn", "ffn")}
        shapes |= {f"blk.{layer}.{name}": (width, width) for name in (
            "attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")}
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", RANDOM.random(shape, "f4") - 0.5)
    finish(writer)
    return {"model": gguf_extents("model")}


def zarr():
    """Chunks are stored plain, so each is found by the values that zarr-python reads from it."""
    import zarr
    from zarr.codecs import BytesCodec, ShardingCodec
    first = ShardingCodec(chunk_shape=(10, 5), index_location="start",
                          index_codecs=[BytesCodec(endian="big")])
    stores = {
        2: {"plain": {}, "0/1": {"chunk_key_encoding": {"name": "v2", "separator": "/"}}},
        3: {"plain": {}, "c/7": {"chunk_key_encoding": {"name": "default", "separator": "."}},
            "old/keys": {"chunk_key_encoding": {"name": "v2", "separator": "."}},
            "shards/last": {"shards": (20, 15)},
            "shards/first": {"chunks": (20, 15), "serializer": first}}}
    found = {}
    for version, arrays in stores.items():
        root = zarr.open_group(f"v{version}", mode="w", zarr_format=version)
        chunks = found[f"v{version}"] = []
        for path, options in arrays.items():
            array = root.create_array(path, shape=(40, 30), dtype="<f8", compressors=None,
                                      attributes={"missing": float("nan"), "NaN": float("-inf")},
                                      **{"chunks": (10, 5)} | options)
            array[10:] = RANDOM.random((30, 30))
            data = array[:]
            chunks += [[array.path, [y, x], data[y:y + 10, x:x + 5].tobytes().hex()]
                       for y in range(10, 40, 10) for x in range(0, 30, 5)]
    zarr.create_array("lone", data=RANDOM.random(10), chunks=(5,))
    zarr.create_array("fine", data=RANDOM.random((64, 64)), chunks=(8, 8), shards=(64, 64))
    zarr.create_array("scattered", data=RANDOM.random((64, 64)), chunks=(8, 8))
    return found


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]]()))
