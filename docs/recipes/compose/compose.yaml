services:
  app:
    build: .
    # The image sets a deadline of 9 s, so change these two together.
    stop_grace_period: 30s
    environment:
      DRAINIT_DEADLINE: 29s
      # The example service's work: three tasks, each longer than the default 10 s.
      BACKLOG: 3
      TASK_MS: 18000
