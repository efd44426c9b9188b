"""`verify` on simulated text, on planted topics, and against dense linear algebra."""

import csv
import json
import pickle
import shutil

import numpy as np
import pytest

import synwalk


def get_verdicts(report):
    return {finding.check: finding.verdict for finding in report.findings}


def test_theory_holds_on_simulated_text(tmp_path):
    corpus = tmp_path / "text.conllu"
    synwalk.simulate(tokens=600_000, words=30, dim=8, rank=2, scale=0.7).save(corpus)
    model = synwalk.train(
        corpus, tmp_path / "model", words="randwalk", dim=8, tensor_objective="pmi3"
    )
    verdicts = get_verdicts(synwalk.verify(model))
    for check in ("Bounds of Lemma 2", "Isotropy", "PMI against inner product"):
        assert verdicts[check] == "holds"
    assert verdicts["PMI3, adjective-noun against T(a, b, w)"] == "holds"


def test_model_and_path_give_equal_findings(model, model_path):
    expected = synwalk.verify(model_path).findings
    assert synwalk.verify(model).findings == expected
    unpickled = pickle.loads(pickle.dumps(model))
    assert synwalk.verify(unpickled, work=f"{model_path}.work").findings == expected


def test_definition_2_matches_dense_algebra(model):
    figures = synwalk.verify(model).findings[0].figures
    first_ids, second_ids, _ = model.data.pair_statistics.list_pairs(0)
    matrices = {noun_id: model.matrix(model.words[noun_id]) for noun_id in set(second_ids)}
    spectral_norms = [np.linalg.norm(matrix + np.eye(20), 2) for matrix in matrices.values()]
    terms = [model.vectors[b] @ matrices[a] for b, a in zip(first_ids, second_ids, strict=True)]
    assert figures["spectral_max"] == pytest.approx(max(spectral_norms) ** 2 / 20, rel=0.01)
    assert figures["term_learnt_max"] == pytest.approx(np.square(terms).sum(1).max() / 20, 1e-3)
    assert figures["term_theory_max"] == pytest.approx(40 * figures["term_learnt_max"], rel=1e-4)


def test_partition_function_of_few_topics_does_not_concentrate(model):
    assert get_verdicts(synwalk.verify(model))["Z_c concentrates"] == "fails"


def test_only_isotropy_applies_to_skipgram(treebank, tmp_path):
    verdicts = get_verdicts(synwalk.verify(synwalk.train(treebank, tmp_path / "model")))
    assert verdicts.pop("Isotropy") == "fails"
    assert verdicts["PMI against inner product"] == "does not apply"
    assert set(verdicts.values()) <= {"does not apply", "not checked"}


def test_vector_file_is_refused(tmp_path):
    (tmp_path / "words.vec").write_text("boat 1 0\ncow 0 1\n")
    with pytest.raises(synwalk.ModelError, match="A vector file has no word counts"):
        synwalk.verify(tmp_path / "words.vec")


def test_command_without_work_directory(cli, model_path, tmp_path):
    pytest.importorskip("matplotlib")
    copy = shutil.copytree(model_path, tmp_path / "model")
    status, output, _ = cli("verify", copy, "--json")
    last_finding = json.loads(output.splitlines()[-1])
    assert status == 0
    assert (last_finding["check"], last_finding["verdict"]) == ("PMI and PMI3", "not checked")
    assert "does not exist" in last_finding["text"]
    assert (tmp_path / "model.verify.png").read_bytes().startswith(b"\x89PNG")

    _, output, _ = cli("verify", copy, "--work", f"{model_path}.work", "--csv")
    rows = {row["check"]: row for row in csv.DictReader(output.splitlines())}
    assert set(json.loads(rows["PMI against inner product"]["figures"])) == {"correlation", "slope"}


@pytest.mark.parametrize(
    ("name", "message"), [("figure.doc", "suffix must be one of"), ("photo.png", "--force")]
)
def test_bad_figure_path_is_refused_before_any_output(cli, model_path, tmp_path, name, message):
    pytest.importorskip("matplotlib")
    (tmp_path / name).write_text("the user's file")
    status, output, errors = cli("verify", model_path, "--figure", tmp_path / name)
    assert (status, output) == (2, "")
    assert message in errors
    assert (tmp_path / name).read_text() == "the user's file"
