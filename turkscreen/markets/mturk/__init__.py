"""The Mechanical Turk requester API, through boto3."""
