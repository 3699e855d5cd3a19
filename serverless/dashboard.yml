Resources:
  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardName: !Sub ${self:service}-${sls:stage}-${AWS::Region}
      DashboardBody: !Sub |
        { "widgets": [
          { "type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Facts", "stat": "Sum", "period": 60, "region": "${AWS::Region}", "metrics": [
            ["factline", "FactsExported", "service", "${self:service}-${sls:stage}"],
            ["factline", "ReferencesDispatched", "service", "${self:service}-${sls:stage}"],
            ["factline", "FactsApplied", "service", "${self:service}-${sls:stage}"]
          ] } },
          { "type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Oldest waiting fact (seconds)", "stat": "Maximum", "period": 60, "region": "${AWS::Region}", "metrics": [
            ["factline", "OldestUnexportedSeconds", "service", "${self:service}-${sls:stage}"],
            ["factline", "OldestUndispatchedSeconds", "service", "${self:service}-${sls:stage}"],
            ["factline", "OldestUnappliedSeconds", "service", "${self:service}-${sls:stage}"]
          ] } },
          { "type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Waiting for an operator", "stat": "Maximum", "period": 60, "region": "${AWS::Region}", "metrics": [
            ["factline", "OutboxDeadLetters", "service", "${self:service}-${sls:stage}"],
            ["factline", "InboxDeadLetters", "service", "${self:service}-${sls:stage}"],
            ["factline", "QuarantinedMessages", "service", "${self:service}-${sls:stage}"],
            ["factline", "TenantsToReconcile", "service", "${self:service}-${sls:stage}"]
          ] } },
          { "type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Failures", "stat": "Sum", "period": 60, "region": "${AWS::Region}", "metrics": [
            ["factline", "Outages", "service", "${self:service}-${sls:stage}"],
            ["factline", "FactsDeferred", "service", "${self:service}-${sls:stage}"],
            ["factline", "FactsFailed", "service", "${self:service}-${sls:stage}"],
            ["factline", "FactsDeadLettered", "service", "${self:service}-${sls:stage}"]
          ] } },
          { "type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Scheduled runs", "stat": "Sum", "period": 60, "region": "${AWS::Region}", "metrics": [
            ["factline", "RelayRuns", "service", "${self:service}-${sls:stage}"],
            ["factline", "SweepRuns", "service", "${self:service}-${sls:stage}"]
          ] } }
        ] }
