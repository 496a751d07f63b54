"""What whole recordings need before and after the vote, whatever the method."""
