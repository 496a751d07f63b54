import pytest

transformers = pytest.importorskip("transformers")


def test_shared_keys_give_the_librarys_logits_and_are_then_forgotten():
    import torch

    from repass.decoders.whisper_attention import attending_to

    sizes = {"d_model": 24, "encoder_layers": 1, "decoder_layers": 2, "init_std": 0.3}
    torch.manual_seed(1)
    network = transformers.WhisperForConditionalGeneration(transformers.WhisperConfig(**sizes))
    states, ids = torch.randn(1, 9, 24), torch.randint(100, (3, 5))

    def logits(heard):
        return network.eval()(encoder_outputs=(heard.expand(3, -1, -1),), decoder_input_ids=ids)[0]

    expected = logits(states)
    with attending_to(network, states):
        assert torch.allclose(logits(states), expected, atol=1e-4)
    assert not torch.allclose(logits(-states), expected, atol=0.01)
