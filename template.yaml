AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: "prgate: approve, deny or needs-human for each pull request"

# No secret is a parameter, since CloudFormation keeps those. `prgate setup` stores them in the secret.
Parameters:
  AllowedOwners:
    Type: String
    Default: ""
    AllowedPattern: "^[A-Za-z0-9_, -]*$"
    Description: >-
      Users and organisations whose repositories are judged, with commas.
      With this and AllowedRepositories both empty, any repository that sends a signed event is.
  AllowedRepositories:
    Type: String
    Default: ""
    AllowedPattern: "^[A-Za-z0-9_./, -]*$"
    Description: More repositories that are judged, as owner/name, with commas.
  RequireOrgConfig:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether to hold every pull request of an owner whose .github repository shows no prgate-org.toml.
  DailyBudgetUsd:
    Type: Number
    Default: 5
    MinValue: 0
    Description: Dollars that the models may cost in one UTC day. Past it, pull requests get needs-human.
  RepositoryBudgetShare:
    Type: Number
    Default: 0.5
    MinValue: 0
    MaxValue: 1
    Description: The share of the daily budget that one repository may spend.
  ForkBudgetShare:
    Type: Number
    Default: 0.1
    MinValue: 0
    MaxValue: 1
    Description: The share of the daily budget that all untrusted forks together may spend.
  GitHubApiUrl:
    Type: String
    Default: https://api.github.com
    AllowedPattern: "^(https://.+|http://(127\\.0\\.0\\.1|localhost)[:/].*)$"
    Description: For GitHub Enterprise, https://HOST/api/v3 or https://api.SUBDOMAIN.ghe.com.
  Provider:
    Type: String
    Default: ""
    AllowedValues: ["", bedrock, anthropic, openai, typesafe, openrouter, system-one]
    Description: Who serves the model. `prgate setup` sets it. Empty follows ModelUrl or the stored key.
  ModelUrl:
    Type: String
    Default: ""
    AllowedPattern: "^(|https://.+|http://(127\\.0\\.0\\.1|localhost)[:/].*)$"
    Description: A server in place of the provider's own. With no Provider, it is a System One server.
  Model:
    Type: String
    Default: ""
    Description: The decision model's id. Empty picks the provider's default.
  ModelPrice:
    Type: String
    Default: ""
    AllowedPattern: "^([0-9]+(\\.[0-9]+)?)?$"
    Description: The decision model's price in dollars per million input tokens. Empty means its list price.
  ModelOutputPrice:
    Type: String
    Default: ""
    AllowedPattern: "^([0-9]+(\\.[0-9]+)?)?$"
    Description: The same for output tokens.
  ModelWindow:
    Type: String
    Default: ""
    AllowedPattern: "^[0-9]*$"
    Description: The model's context window in tokens, for a chat model that prgate does not know.
  ChatUrl:
    Type: String
    Default: ""
    AllowedPattern: "^(|https://.+|http://(127\\.0\\.0\\.1|localhost)[:/].*)$"
    Description: An OpenAI-compatible server for the line reviewer. Empty means the Provider, or OpenRouter.
  ChatModel:
    Type: String
    Default: ""
    Description: The line reviewer's model, then any fallbacks, with commas. Empty leaves the reviewer out.
  EmbeddingModel:
    Type: String
    Default: ""
    Description: A model at the same server, for the line reviewer's embeddings.
  ChatPrice:
    Type: String
    Default: ""
    AllowedPattern: "^([0-9]+(\\.[0-9]+)?)?$"
    Description: The chat model's price in dollars per million tokens.
  Referee:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Whether to deploy the function that runs the old and the new code.
  PackageIndexUrl:
    Type: String
    Default: ""
    AllowedPattern: "^(|https://[^@]+|http://(127\\.0\\.0\\.1|localhost)[:/][^@]*)$"
    Description: Where the wheels that judged code imports come from, with no password. Empty is pip's default.
  NpmRegistryUrl:
    Type: String
    Default: ""
    AllowedPattern: "^(|https://[^@]+|http://(127\\.0\\.0\\.1|localhost)[:/][^@]*)$"
    Description: Where the npm packages that judged code imports come from, with no password. Empty fetches none.
  DocsUrl:
    Type: String
    Default: ""
    AllowedPattern: "^(https://[^ ]+)?$"
    Description: Where your copy of docs/ can be read, so that comments can link each rule to it.
  MaxWorkers:
    Type: Number
    Default: 3
    MinValue: 2
    MaxValue: 1000
    Description: >-
      Pull requests judged at once. Each can take a referee too, and the default leaves room for the
      webhook within a new account's limit of 10 concurrent functions.
  RetrySeconds:
    Type: Number
    Default: 15
    MinValue: 0
    MaxValue: 20
    Description: The wait before a job that met a transient error is tried again. Each later wait is three times the last.
  WebhookRateLimit:
    Type: Number
    Default: 50
    MinValue: 1
    Description: Deliveries a second that the endpoint takes, after a burst of 500.
  AlarmEmail:
    Type: String
    Default: ""
    AllowedPattern: "^([^@ ]+@[^@ ]+)?$"
    Description: Where alarms are sent. Empty leaves them in the CloudWatch console.
  Dashboard:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether to make a CloudWatch dashboard. AWS charges for all but an account's first three.
  Tracing:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether X-Ray traces the webhook, the worker and the sweeper.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 3653]
    Description: How long logs are kept.
  PermissionsBoundary:
    Type: String
    Default: ""
    AllowedPattern: "^(arn:[a-z-]+:iam::([0-9]{12}|aws):policy/.+)?$"
    Description: The ARN of a managed policy that limits each of the stack's roles.
  KmsKeyArn:
    Type: String
    Default: ""
    AllowedPattern: "^(arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/.+)?$"
    Description: The ARN of your KMS key, not of an alias, for all that the stack stores. Empty uses AWS's keys.
  SubnetIds:
    Type: String
    Default: ""
    AllowedPattern: "^(subnet-[0-9a-f]+(,subnet-[0-9a-f]+)*)?$"
    Description: Private subnets, with commas, from which the worker and the sweeper reach GitHub Enterprise Server.
  SecurityGroupIds:
    Type: String
    Default: ""
    AllowedPattern: "^(sg-[0-9a-f]+(,sg-[0-9a-f]+)*)?$"
    Description: Their security groups in that VPC, with commas.

Rules:
  SubnetsAndSecurityGroupsGoTogether:
    Assertions:
      - AssertDescription: Give both SubnetIds and SecurityGroupIds, or neither.
        Assert: !Or
          - !And [!Equals [!Ref SubnetIds, ""], !Equals [!Ref SecurityGroupIds, ""]]
          - !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]

Conditions:
  HasReferee: !Equals [!Ref Referee, "true"]
  HasPackageIndex: !Not [!Equals [!Ref PackageIndexUrl, ""]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasDashboard: !Equals [!Ref Dashboard, "true"]
  HasTracing: !Equals [!Ref Tracing, "true"]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundary, ""]]
  HasKmsKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  HasVpc: !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
  UsesBedrock: !Equals [!Ref Provider, bedrock]
  HasModel: !Not [!Equals [!Ref Model, ""]]
  ReviewsOnBedrock: !And [!Not [!Equals [!Ref ChatModel, ""]], !Equals [!Ref ChatUrl, ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [x86_64]
    Handler: app.handler
    KmsKeyArn: !If [HasKmsKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
    Environment:
      Variables:
        POWERTOOLS_SERVICE_NAME: prgate
        POWERTOOLS_METRICS_NAMESPACE: !Ref AWS::StackName

Resources:
  # Layers. Each Makefile runs from the repository's root, and shares make/aws.mk.

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-core
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete

  DepsLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-deps
      ContentUri: layers/deps
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete

  SandboxLayer:
    Type: AWS::Serverless::LayerVersion
    Condition: HasReferee
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-sandbox
      ContentUri: layers/sandbox
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete

  # State

  Secret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The keys of prgate. `prgate setup` fills it; until then the webhook refuses everything.
      KmsKeyId: !If [HasKmsKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Delete
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      SSESpecification:
        !If [HasKmsKey, {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !Ref KmsKeyArn}, !Ref AWS::NoValue]

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      DeduplicationScope: messageGroup
      FifoThroughputLimit: perMessageGroupId
      SqsManagedSseEnabled: !If [HasKmsKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKmsKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600 # the longest, for a worker that was switched off
      VisibilityTimeout: 380 # longer than the worker may run
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: 6

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      FifoQueue: true
      SqsManagedSseEnabled: !If [HasKmsKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKmsKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600

  # Permissions that several roles need in an account with its own key or network

  # The key is used only through the services that hold the stack's data, each of which checks its own permission.
  # https://docs.aws.amazon.com/kms/latest/developerguide/conditions-kms.html#conditions-kms-via-service
  KmsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasKmsKey
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [kms:Decrypt, kms:GenerateDataKey]
            Resource: !Ref KmsKeyArn
            Condition:
              StringEquals:
                kms:ViaService:
                  - !Sub dynamodb.${AWS::Region}.amazonaws.com
                  - !Sub s3.${AWS::Region}.amazonaws.com
                  - !Sub secretsmanager.${AWS::Region}.amazonaws.com
                  - !Sub sqs.${AWS::Region}.amazonaws.com

  # Lambda makes network interfaces with the function's role. The second statement denies that to the function's code.
  # https://docs.aws.amazon.com/lambda/latest/dg/configuration-vpc.html#configuration-vpc-best-practice-security
  VpcPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasVpc
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - ec2:AssignPrivateIpAddresses
              - ec2:CreateNetworkInterface
              - ec2:DeleteNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:UnassignPrivateIpAddresses
            Resource: "*"
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition:
              ArnLike:
                lambda:SourceFunctionArn: !Sub arn:${AWS::Partition}:lambda:*:*:function:*

  # The webhook: verifies and enqueues

  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings:
        ThrottlingRateLimit: !Ref WebhookRateLimit
        ThrottlingBurstLimit: 500

  WebhookFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/webhook
      Layers: [!Ref CoreLayer, !Ref DepsLayer]
      Role: !GetAtt WebhookRole.Arn
      MemorySize: 1024
      Timeout: 9 # GitHub waits for 10
      Tracing: !If [HasTracing, Active, PassThrough]
      LoggingConfig: {LogGroup: !Ref WebhookLogs}
      Environment:
        Variables:
          PRGATE_SECRET_ID: !GetAtt Secret.Id
          PRGATE_QUEUE_URL: !Ref Queue
          PRGATE_ALLOWED_OWNERS: !Ref AllowedOwners
          PRGATE_ALLOWED_REPOSITORIES: !Ref AllowedRepositories
          PRGATE_TABLE: !Ref Table
      Events:
        Delivery:
          Type: HttpApi
          Properties: {ApiId: !Ref Api, Method: POST, Path: /webhook}

  WebhookRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - !If [HasKmsKey, !Ref KmsPolicy, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: webhook
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !GetAtt WebhookLogs.Arn}
              # In the role itself, since Lambda refuses active tracing to a role that lacks it. X-Ray has no narrower resource.
              - !If
                - HasTracing
                - {Effect: Allow, Action: [xray:PutTraceSegments, xray:PutTelemetryRecords], Resource: "*"}
                - !Ref AWS::NoValue
              - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !GetAtt Secret.Id}
              - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt Queue.Arn}
              - Effect: Allow # only the items that say whether a check has failed on a commit
                Action: dynamodb:GetItem
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["checks#*"]}}

  WebhookLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-webhook
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKmsKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # The worker: judges and publishes

  WorkerFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/worker
      Layers: [!Ref CoreLayer, !Ref DepsLayer]
      Role: !GetAtt WorkerRole.Arn
      MemorySize: 1024
      Timeout: 360 # the referee, and a minute and more for the rest
      Tracing: !If [HasTracing, Active, PassThrough]
      LoggingConfig: {LogGroup: !Ref WorkerLogs}
      VpcConfig: !If
        - HasVpc
        - {SubnetIds: !Split [",", !Ref SubnetIds], SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]}
        - !Ref AWS::NoValue
      Environment:
        Variables:
          PRGATE_SECRET_ID: !GetAtt Secret.Id
          PRGATE_QUEUE_URL: !Ref Queue
          PRGATE_TABLE: !Ref Table
          PRGATE_ALLOWED_OWNERS: !Ref AllowedOwners
          PRGATE_ALLOWED_REPOSITORIES: !Ref AllowedRepositories
          PRGATE_MAX_RECEIVES: "6" # the queue's maxReceiveCount
          PRGATE_RETRY_SECONDS: !Ref RetrySeconds
          PRGATE_REQUIRE_ORG_CONFIG: !Ref RequireOrgConfig
          PRGATE_DAILY_BUDGET_USD: !Ref DailyBudgetUsd
          PRGATE_REPO_SHARE: !Ref RepositoryBudgetShare
          PRGATE_FORK_SHARE: !Ref ForkBudgetShare
          GITHUB_API_URL: !Ref GitHubApiUrl
          PRGATE_PROVIDER: !Ref Provider
          PRGATE_MODEL_URL: !Ref ModelUrl
          PRGATE_MODEL: !Ref Model
          PRGATE_MODEL_PRICE: !Ref ModelPrice
          PRGATE_MODEL_OUTPUT_PRICE: !Ref ModelOutputPrice
          PRGATE_MODEL_WINDOW: !Ref ModelWindow
          PRGATE_CHAT_URL: !Ref ChatUrl
          PRGATE_CHAT_MODEL: !Ref ChatModel
          PRGATE_EMBEDDING_MODEL: !Ref EmbeddingModel
          PRGATE_CHAT_PRICE: !Ref ChatPrice
          PRGATE_DOCS_URL: !Ref DocsUrl
          PRGATE_CACHE_DIR: /tmp/prgate
          PRGATE_REFEREE_FUNCTION: !If [HasReferee, !Ref RefereeFunction, ""]
          PRGATE_REFEREE_BUCKET: !If [HasReferee, !Ref RefereeBucket, ""]
          PIP_INDEX_URL: !If [HasPackageIndex, !Ref PackageIndexUrl, !Ref AWS::NoValue]
          NPM_CONFIG_REGISTRY: !Ref NpmRegistryUrl
      Events:
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt Queue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            # Reserved concurrency would fail the deploy in a new account.
            ScalingConfig: {MaximumConcurrency: !Ref MaxWorkers}

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - !If [HasKmsKey, !Ref KmsPolicy, !Ref AWS::NoValue]
        - !If [HasVpc, !Ref VpcPolicy, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: worker
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !GetAtt WorkerLogs.Arn}
              - !If
                - HasTracing
                - {Effect: Allow, Action: [xray:PutTraceSegments, xray:PutTelemetryRecords], Resource: "*"}
                - !Ref AWS::NoValue
              - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !GetAtt Secret.Id}
              - Effect: Allow
                Action:
                  - sqs:ReceiveMessage
                  - sqs:DeleteMessage
                  - sqs:GetQueueAttributes
                  - sqs:ChangeMessageVisibility
                  - sqs:SendMessage
                Resource: !GetAtt Queue.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:UpdateItem, dynamodb:DeleteItem, dynamodb:Query]
                Resource: !GetAtt Table.Arn
              - !If
                - HasReferee
                - {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt RefereeFunction.Arn}
                - !Ref AWS::NoValue
              - !If
                - HasReferee
                - Effect: Allow
                  Action: [s3:PutObject, s3:GetObject, s3:DeleteObject]
                  Resource: !Sub ${RefereeBucket.Arn}/jobs/*
                - !Ref AWS::NoValue
        # A model id names an inference profile or a foundation model, so each id is allowed as both.
        # https://docs.aws.amazon.com/bedrock/latest/userguide/inference-profiles-prereq.html
        - !If
          - UsesBedrock
          - PolicyName: bedrock
            PolicyDocument:
              Version: "2012-10-17"
              Statement:
                - Effect: Allow
                  Action: bedrock:InvokeModel
                  Resource:
                    - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:project/default
                    - !If [HasModel, !Sub "arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/${Model}", !Ref AWS::NoValue]
                    - !If
                      - HasModel
                      - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${Model}
                      - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/global.anthropic.claude-haiku-5-5
                # The model behind that profile, in any of its regions, and only through the profile.
                - Effect: Allow
                  Action: bedrock:InvokeModel
                  Resource:
                    - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
                    - !Sub arn:${AWS::Partition}:bedrock:::foundation-model/*
                  Condition:
                    StringLike:
                      bedrock:InferenceProfileArn: !If
                        - HasModel
                        - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/${Model}
                        - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/global.anthropic.claude-haiku-5-5
                # The same for each id in ChatModel. CloudFormation has no loop, so the ids are joined with the
                # start of an ARN and split again. Join takes only a literal there, hence the wildcards.
                - !If
                  - ReviewsOnBedrock
                  - Effect: Allow
                    Action: bedrock:InvokeModel
                    Resource: !Split
                      - ","
                      - !Join
                        - ""
                        - - "arn:*:bedrock:*::foundation-model/"
                          - !Join [",arn:*:bedrock:*::foundation-model/", !Split [",", !Join ["", !Split [" ", !Ref ChatModel]]]]
                  - !Ref AWS::NoValue
                - !If
                  - ReviewsOnBedrock
                  - Effect: Allow
                    Action: bedrock:InvokeModel
                    Resource: !Split
                      - ","
                      - !Join
                        - ""
                        - - "arn:*:bedrock:*:*:inference-profile/"
                          - !Join [",arn:*:bedrock:*:*:inference-profile/", !Split [",", !Join ["", !Split [" ", !Ref ChatModel]]]]
                  - !Ref AWS::NoValue
                - !If
                  - ReviewsOnBedrock
                  - Effect: Allow
                    Action: bedrock:InvokeModel
                    Resource: !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
                    Condition:
                      StringLike:
                        bedrock:InferenceProfileArn: !Split
                          - ","
                          - !Join
                            - ""
                            - - "arn:*:bedrock:*:*:inference-profile/"
                              - !Join [",arn:*:bedrock:*:*:inference-profile/", !Split [",", !Join ["", !Split [" ", !Ref ChatModel]]]]
                  - !Ref AWS::NoValue
          - !Ref AWS::NoValue

  WorkerLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-worker
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKmsKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # The sweeper: enqueues whatever was left unfinished

  SweeperFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/sweeper
      Layers: [!Ref CoreLayer, !Ref DepsLayer]
      Role: !GetAtt SweeperRole.Arn
      MemorySize: 256
      Timeout: 280 # ends before the next sweep starts
      Tracing: !If [HasTracing, Active, PassThrough]
      LoggingConfig: {LogGroup: !Ref SweeperLogs}
      VpcConfig: !If
        - HasVpc
        - {SubnetIds: !Split [",", !Ref SubnetIds], SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]}
        - !Ref AWS::NoValue
      EventInvokeConfig: {MaximumRetryAttempts: 0} # the next sweep is the retry
      Environment:
        Variables:
          PRGATE_SECRET_ID: !GetAtt Secret.Id
          PRGATE_QUEUE_URL: !Ref Queue
          PRGATE_DEAD_LETTER_QUEUE_URL: !Ref DeadLetterQueue
          PRGATE_WEBHOOK_URL: !Sub ${Api.ApiEndpoint}/webhook
          PRGATE_TABLE: !Ref Table
          GITHUB_API_URL: !Ref GitHubApiUrl
      Events:
        Sweep:
          Type: Schedule
          Properties: {Schedule: rate(5 minutes)}

  SweeperRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - !If [HasKmsKey, !Ref KmsPolicy, !Ref AWS::NoValue]
        - !If [HasVpc, !Ref VpcPolicy, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: sweeper
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !GetAtt SweeperLogs.Arn}
              - !If
                - HasTracing
                - {Effect: Allow, Action: [xray:PutTraceSegments, xray:PutTelemetryRecords], Resource: "*"}
                - !Ref AWS::NoValue
              - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !GetAtt Secret.Id}
              - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt Queue.Arn}
              - {Effect: Allow, Action: [sqs:ReceiveMessage, sqs:DeleteMessage], Resource: !GetAtt DeadLetterQueue.Arn}
              - Effect: Allow
                Action: [dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:Query]
                Resource: !GetAtt Table.Arn

  SweeperLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-sweeper
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKmsKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # The referee: runs a pull request's code, so it has no secret, no VPC, and no permission but its own log

  RefereeFunction:
    Type: AWS::Serverless::Function
    Condition: HasReferee
    Properties:
      CodeUri: functions/referee
      Layers: [!Ref CoreLayer, !Ref SandboxLayer]
      Role: !GetAtt RefereeRole.Arn
      MemorySize: 1769 # one whole core
      Timeout: 280 # its largest budget, and compiling the sandbox
      LoggingConfig: {LogGroup: !Ref RefereeLogs}

  RefereeRole:
    Type: AWS::IAM::Role
    Condition: HasReferee
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: referee
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !GetAtt RefereeLogs.Arn}

  RefereeLogs:
    Type: AWS::Logs::LogGroup
    Condition: HasReferee
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-referee
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKmsKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # Holds a job too large for an invocation, for as long as it runs.
  RefereeBucket:
    Type: AWS::S3::Bucket
    Condition: HasReferee
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      BucketEncryption: !If
        - HasKmsKey
        - ServerSideEncryptionConfiguration:
            - BucketKeyEnabled: true
              ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: !Ref KmsKeyArn}
        - !Ref AWS::NoValue
      LifecycleConfiguration:
        Rules: [{Status: Enabled, ExpirationInDays: 1}]

  # Watching it

  AlarmTopic:
    Type: AWS::SNS::Topic
    Condition: HasAlarmEmail
    Properties:
      Subscription: [{Protocol: email, Endpoint: !Ref AlarmEmail}]
      KmsMasterKeyId: !If [HasKmsKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  DeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A job failed on every try. docs/runbook.md says what to do.
      # The sweeper empties that queue, often between two samples of its depth, so it does the counting.
      Namespace: !Ref AWS::StackName
      MetricName: DeadLetters
      Dimensions: [{Name: service, Value: prgate}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmEmail, [!Ref AlarmTopic], !Ref AWS::NoValue]

  QueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A job has waited for more than 20 minutes, which is longer than its retries take.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt Queue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 1200
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmEmail, [!Ref AlarmTopic], !Ref AWS::NoValue]

  ErrorRateAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A stage failed in more than a fifth of the verdicts of a quarter of an hour.
      Namespace: !Ref AWS::StackName
      MetricName: Errors
      Dimensions: [{Name: service, Value: prgate}]
      Statistic: Average
      Period: 900
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0.2
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmEmail, [!Ref AlarmTopic], !Ref AWS::NoValue]

  Overview:
    Type: AWS::CloudWatch::Dashboard
    Condition: HasDashboard
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 8, "properties": {"title": "Verdicts", "region": "${AWS::Region}", "stat": "Sum",
            "metrics": [["${AWS::StackName}", "Approved", "service", "prgate"],
                        ["${AWS::StackName}", "NeedsHuman", "service", "prgate"],
                        ["${AWS::StackName}", "Denied", "service", "prgate"]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Errors and cache hits", "region": "${AWS::Region}", "stat": "Sum",
            "metrics": [["${AWS::StackName}", "Errors", "service", "prgate"],
                        ["${AWS::StackName}", "DeadLetters", "service", "prgate"],
                        ["${AWS::StackName}", "CacheHits", "service", "prgate"]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Latency, ms", "region": "${AWS::Region}", "stat": "p90",
            "metrics": [["${AWS::StackName}", "LatencyMs", "service", "prgate"]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Cost of the models, dollars", "region": "${AWS::Region}", "stat": "Sum",
            "metrics": [["${AWS::StackName}", "CostUsd", "service", "prgate"]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Oldest job, seconds", "region": "${AWS::Region}", "stat": "Maximum",
            "metrics": [["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${Queue.QueueName}"]]}},
          {"type": "metric", "width": 8, "properties": {"title": "Deliveries", "region": "${AWS::Region}", "stat": "Sum",
            "metrics": [["AWS/ApiGateway", "Count", "ApiId", "${Api}"],
                        ["AWS/ApiGateway", "4xx", "ApiId", "${Api}"],
                        ["AWS/ApiGateway", "5xx", "ApiId", "${Api}"]]}}
        ]}

Outputs:
  WebhookUrl:
    Description: Where GitHub sends its events.
    Value: !Sub ${Api.ApiEndpoint}/webhook
  NextStep:
    Description: Until this has run, the webhook refuses everything.
    Value: !Sub prgate setup --stack ${AWS::StackName} --region ${AWS::Region}
  SecretId:
    Description: The secret that holds every key.
    Value: !GetAtt Secret.Id
  TableName:
    Description: Verdicts, sign-offs and the models' replies.
    Value: !Ref Table
  QueueUrl:
    Description: Jobs that wait for the worker.
    Value: !Ref Queue
  DeadLetterQueueUrl:
    Description: Jobs that failed on every try, until the sweeper takes them.
    Value: !Ref DeadLetterQueue
  WorkerLogGroup:
    Description: One JSON line for each verdict.
    Value: !Ref WorkerLogs
  WebhookFunctionName:
    Description: The function that verifies and enqueues.
    Value: !Ref WebhookFunction
  WorkerFunctionName:
    Description: The function that judges and publishes.
    Value: !Ref WorkerFunction
  SweeperFunctionName:
    Description: The function that ends what was left unfinished.
    Value: !Ref SweeperFunction
  RefereeFunctionName:
    Condition: HasReferee
    Description: The function that runs a pull request's code.
    Value: !Ref RefereeFunction
