"""What the black-box suites share: servers, a pipeline to run, and ways to observe both."""
