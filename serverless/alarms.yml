# Each description names its section of factline's runbook. DependsOn keeps an alarm out of a deployment that lacks the
# function which publishes its metric.
Resources:
  OutboxDeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    DependsOn: RelayLambdaFunction
    Properties:
      <<: &alarm
        Namespace: factline
        Dimensions: [{ Name: service, Value: "${self:provider.environment.POWERTOOLS_SERVICE_NAME}" }]
        Statistic: Maximum
        Period: ${param:alarmPeriod}
        EvaluationPeriods: 1
        ComparisonOperator: GreaterThanThreshold
        Threshold: 0
        TreatMissingData: ignore
        AlarmActions: ["${param:alarmTopicArn, self:custom.nothing}"]
        OKActions: ["${param:alarmTopicArn, self:custom.nothing}"]
      AlarmDescription: The ledger refused a fact for good. See docs/runbook.md#outboxdeadletteralarm
      MetricName: OutboxDeadLetters

  InboxDeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    DependsOn: SweepLambdaFunction
    Properties:
      <<: *alarm
      AlarmDescription: A consumer rejected a fact three times, and its stream waits. See docs/runbook.md#inboxdeadletteralarm
      MetricName: InboxDeadLetters

  RestoreAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *alarm
      AlarmDescription: The ledger has lost facts, as after a restore, and tenants wait. See docs/runbook.md#restorealarm
      MetricName: TenantsToReconcile

  OldestUnexportedAlarm:
    Type: AWS::CloudWatch::Alarm
    DependsOn: RelayLambdaFunction
    Properties:
      <<: *alarm
      AlarmDescription: A committed fact has not reached the ledger for 5 minutes. See docs/runbook.md#oldestunexportedalarm
      MetricName: OldestUnexportedSeconds
      Threshold: 300

  OldestUndispatchedAlarm:
    Type: AWS::CloudWatch::Alarm
    DependsOn: RelayLambdaFunction
    Properties:
      <<: *alarm
      AlarmDescription: A fact in the ledger has not reached its queue for 5 minutes. See docs/runbook.md#oldestundispatchedalarm
      MetricName: OldestUndispatchedSeconds
      Threshold: 300

  OldestUnappliedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *alarm
      AlarmDescription: A consumer has not applied a fact for 15 minutes. See docs/runbook.md#oldestunappliedalarm
      MetricName: OldestUnappliedSeconds
      Threshold: 900

  OutageAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      <<: *alarm
      AlarmDescription: The database, the ledger or SQS has been failing for five periods. See docs/runbook.md#outagealarm
      MetricName: Outages
      Statistic: Sum
      EvaluationPeriods: 5
      TreatMissingData: notBreaching

  QuarantineAlarm:
    Type: AWS::CloudWatch::Alarm
    DependsOn: SweepLambdaFunction
    Properties:
      <<: *alarm
      AlarmDescription: A message could not be read, or names a consumer that is not deployed. See docs/runbook.md#quarantinealarm
      MetricName: QuarantinedMessages

  RelayStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    DependsOn: RelayLambdaFunction
    Properties:
      <<: *alarm
      AlarmDescription: The relay's schedule has not run for five periods. See docs/runbook.md#relaystoppedalarm
      MetricName: RelayRuns
      Statistic: Sum
      EvaluationPeriods: 5
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching

  SweepStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    DependsOn: SweepLambdaFunction
    Properties:
      <<: *alarm
      AlarmDescription: The sweep's schedule has not run for five periods. See docs/runbook.md#sweepstoppedalarm
      MetricName: SweepRuns
      Statistic: Sum
      EvaluationPeriods: 5
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching

  LedgerApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    DependsOn: LedgerDashapiLambdaFunction
    Properties:
      <<: *alarm
      AlarmDescription: The ledger's API has answered 5xx for five periods. See docs/runbook.md#ledgerapierrorsalarm
      Namespace: AWS/ApiGateway
      Dimensions: [{ Name: ApiId, Value: !Ref HttpApi }]
      MetricName: 5xx
      Statistic: Sum
      EvaluationPeriods: 5
      TreatMissingData: notBreaching
