"""Four voices that chose no setting, by `Captioner.from_voice` and by a plain baseline."""
