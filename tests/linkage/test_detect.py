from harness_linkage.datasets.fitbit import Fitbit


def test_a_fitabase_folder_and_each_of_its_files_are_recognised(real_data):
    folder = real_data("fitbit")
    for path in (folder, *folder.rglob("hourlySteps*.csv"), *folder.rglob("dailyActivity*.csv")):
        guess = Fitbit.detect(path)
        assert (guess.parameters, guess.identifiers, guess.is_generic) == ({"path": path}, [], False)


def test_an_export_is_known_by_its_columns(tmp_path):
    (tmp_path / "a.csv").write_text("Id;ActivityDay;StepTotal;Email\n1;13.04.2016;900;x\n")
    guess = Fitbit.detect(tmp_path / "a.csv")
    assert (guess.parameters["day_first"], guess.identifiers) == (True, ["Email"])
    (tmp_path / "a.csv").write_text("Id,Day,Steps\n1,2016-04-13,900\n")
    assert Fitbit.detect(tmp_path / "a.csv") is Fitbit.detect(tmp_path) is None
